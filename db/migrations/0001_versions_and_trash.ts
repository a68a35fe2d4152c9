export const content = /* sql */ `
CREATE TABLE "intake"."trash" (
	"item_id" text PRIMARY KEY NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
CREATE TABLE "intake"."versions" (
	"item_id" text NOT NULL,
	"number" integer NOT NULL,
	"facts" jsonb NOT NULL,
	"text" text,
	"layout" jsonb,
	CONSTRAINT "versions_item_id_number_pk" PRIMARY KEY("item_id","number")
);
DROP INDEX "intake"."files_one_a_role";
ALTER TABLE "intake"."contents" ADD COLUMN "layout" jsonb;
ALTER TABLE "intake"."contents" ADD COLUMN "version" integer DEFAULT 1 NOT NULL;
ALTER TABLE "intake"."drafts" ADD COLUMN "layout" jsonb;
ALTER TABLE "intake"."files" ADD COLUMN "version" integer;
ALTER TABLE "intake"."files" ADD COLUMN "digest" text;
ALTER TABLE "intake"."files" ADD COLUMN "is_upload" boolean DEFAULT false NOT NULL;
ALTER TABLE "intake"."files" ADD COLUMN "page_list" jsonb;
ALTER TABLE "intake"."trash" ADD CONSTRAINT "trash_item_id_items_id_fk" FOREIGN KEY ("item_id") REFERENCES "intake"."items"("id") ON DELETE cascade ON UPDATE no action;
ALTER TABLE "intake"."versions" ADD CONSTRAINT "versions_item_id_items_id_fk" FOREIGN KEY ("item_id") REFERENCES "intake"."items"("id") ON DELETE cascade ON UPDATE no action;
ALTER TABLE "intake"."files" ADD CONSTRAINT "files_of_version" FOREIGN KEY ("item_id","version") REFERENCES "intake"."versions"("item_id","number") ON DELETE cascade ON UPDATE no action;
CREATE INDEX "files_by_item" ON "intake"."files" USING btree ("item_id");
CREATE UNIQUE INDEX "files_one_a_role" ON "intake"."files" USING btree ("item_id","role",coalesce(version, 0)) WHERE role <> 'picture';
-- An original was the user's own file if its item has no link, or was given a file in place of it.
UPDATE "intake"."files" SET "is_upload" = true, "digest" = CASE WHEN "url" IS NULL THEN "source_key" END
FROM "intake"."contents"
WHERE "contents"."item_id" = "files"."item_id" AND "role" = 'original' AND ("url" IS NULL OR "file_name" IS NOT NULL);
`;
