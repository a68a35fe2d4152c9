export const content = /* sql */ `
ALTER TABLE "intake"."contents" ADD COLUMN "own_date" date;
CREATE INDEX "contents_by_date" ON "intake"."contents" USING btree ("own_date") WHERE own_date is not null;
CREATE INDEX "contents_by_owner_and_date" ON "intake"."contents" USING btree ("owner","own_date") WHERE own_date is not null;
`;
