export const ledger = /* sql */ `
CREATE INDEX "items_not_completed" ON "intake"."items" USING btree ("owner","status","created_at","seq") WHERE status <> 'completed';
`;
