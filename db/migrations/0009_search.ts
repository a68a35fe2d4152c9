export const ledger = /* sql */ `
CREATE INDEX "items_by_site" ON "intake"."items" USING btree (reverse('.' || host) text_pattern_ops);
`;

export const content = /* sql */ `
ALTER TABLE "intake"."contents" ADD COLUMN "text_words" text DEFAULT '' NOT NULL;
ALTER TABLE "intake"."contents" ADD COLUMN "terms_version" integer DEFAULT 0 NOT NULL;
ALTER TABLE "intake"."contents" ALTER COLUMN "terms_version" SET DEFAULT 1;
CREATE INDEX "contents_by_title_term" ON "intake"."contents" USING gin (ts_filter(label_terms, '{a,b}'));
CREATE INDEX "contents_outdated" ON "intake"."contents" USING btree ("item_id") WHERE terms_version < 1;
`;
