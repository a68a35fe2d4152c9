export const content = /* sql */ `
ALTER TABLE "intake"."import_batches" ADD COLUMN "merged" jsonb DEFAULT '[]'::jsonb NOT NULL;
ALTER TABLE "intake"."import_members" ADD COLUMN "is_shared" boolean DEFAULT false NOT NULL;
ALTER TABLE "intake"."imports" ADD COLUMN "file_hash" text;
ALTER TABLE "intake"."imports" ADD COLUMN "encoding" text;
ALTER TABLE "intake"."imports" ADD COLUMN "warnings" integer DEFAULT 0 NOT NULL;
UPDATE "intake"."imports" SET "warnings" = (
  SELECT coalesce(sum(jsonb_array_length(batch."warnings")), 0) FROM "intake"."import_batches" batch WHERE batch."import_id" = "imports"."id");
`;
