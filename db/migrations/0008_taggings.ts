export const content = /* sql */ `
CREATE TABLE "intake"."taggings" (
	"item_id" text NOT NULL,
	"name" text NOT NULL,
	"key" text,
	"is_own" boolean NOT NULL,
	"owner" text NOT NULL,
	CONSTRAINT "taggings_item_id_name_pk" PRIMARY KEY("item_id","name")
);
DROP INDEX "intake"."contents_by_tag";
ALTER TABLE "intake"."contents" ADD COLUMN "removed_tags" jsonb DEFAULT '[]'::jsonb NOT NULL;
-- What lower() does beyond ASCII depends on the locale, so the server makes those keys.
INSERT INTO "intake"."taggings" ("item_id", "name", "key", "is_own", "owner")
SELECT DISTINCT "item_id", "name", CASE WHEN "name" COLLATE "C" ~ '^[ -~]*$' THEN lower("name" COLLATE "C") END, "own_tags" ? "name", "owner"
FROM "intake"."contents", jsonb_array_elements_text("tags") "name";
ALTER TABLE "intake"."taggings" ADD CONSTRAINT "taggings_item_id_contents_item_id_fk" FOREIGN KEY ("item_id") REFERENCES "intake"."contents"("item_id") ON DELETE cascade ON UPDATE no action;
CREATE INDEX "taggings_by_key" ON "intake"."taggings" USING btree ("key","owner","is_own","item_id");
CREATE INDEX "taggings_own" ON "intake"."taggings" USING btree ("key","owner","item_id") WHERE is_own;
`;
