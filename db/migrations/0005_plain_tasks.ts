export const ledger = /* sql */ `
ALTER TABLE "intake"."ledger" ADD COLUMN "content_version" integer;
ALTER TABLE "intake"."items" ADD COLUMN "title" text;
ALTER TABLE "intake"."items" ADD COLUMN "began_at" text;
ALTER TABLE "intake"."items" ADD COLUMN "mirror_problem" text;
ALTER TABLE "intake"."steps" ADD COLUMN "trigger_options" jsonb;
ALTER TABLE "intake"."steps" ADD COLUMN "plain" jsonb;
CREATE INDEX "items_by_owner" ON "intake"."items" USING btree ("owner","created_at","seq") WHERE owner <> 'default';
CREATE INDEX "items_not_mirrored" ON "intake"."items" USING btree ("id") WHERE mirror_problem is not null;
`;
