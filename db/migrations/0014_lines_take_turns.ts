export const ledger = /* sql */ `
DROP INDEX "intake"."lines_of_dependency";
ALTER TABLE "intake"."lines" ADD COLUMN "due_since" timestamp (3) with time zone;
CREATE INDEX "lines_of_dependency" ON "intake"."lines" USING btree ("dependency","task","lane","on_host","due_since","head") WHERE dependency is not null;
-- The next claim works each line out anew.
UPDATE intake.lines SET opens_at = now();
`;
