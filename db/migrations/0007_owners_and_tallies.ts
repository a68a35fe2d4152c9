export const content = /* sql */ `
CREATE TABLE "intake"."tallies" (
	"counted" text NOT NULL,
	"owner" text,
	"amount" bigint NOT NULL
);
DROP INDEX "intake"."contents_one_a_source";
ALTER TABLE "intake"."contents" ADD COLUMN "owner" text DEFAULT 'default' NOT NULL;
ALTER TABLE "intake"."imports" ADD COLUMN "owner" text DEFAULT 'default' NOT NULL;
CREATE UNIQUE INDEX "contents_one_a_source" ON "intake"."contents" USING btree ("source_key","owner");

-- OR REPLACE, because restoring an older backup drops the tables and leaves these.
CREATE OR REPLACE FUNCTION "intake"."tally_items"() RETURNS trigger LANGUAGE plpgsql AS $$
begin
  case tg_op
    when 'INSERT' then insert into intake.tallies select 'items', owner, count(*) from changed group by owner;
    when 'DELETE' then insert into intake.tallies select 'items', owner, -count(*) from changed group by owner;
    when 'UPDATE' then insert into intake.tallies values ('items', old.owner, -1), ('items', new.owner, 1), ('failure_changes', null, 1);
    when 'TRUNCATE' then delete from intake.tallies where counted = 'items';
  end case;
  return null;
end $$;
CREATE TRIGGER "tally_added" AFTER INSERT ON "intake"."items" REFERENCING NEW TABLE AS changed EXECUTE FUNCTION "intake"."tally_items"();
CREATE TRIGGER "tally_deleted" AFTER DELETE ON "intake"."items" REFERENCING OLD TABLE AS changed EXECUTE FUNCTION "intake"."tally_items"();
CREATE TRIGGER "tally_moved" AFTER UPDATE OF "owner" ON "intake"."items" FOR EACH ROW EXECUTE FUNCTION "intake"."tally_items"();
CREATE TRIGGER "tally_emptied" AFTER TRUNCATE ON "intake"."items" EXECUTE FUNCTION "intake"."tally_items"();
INSERT INTO "intake"."tallies" SELECT 'items', "owner", count(*) FROM "intake"."items" GROUP BY "owner";

CREATE OR REPLACE FUNCTION "intake"."tally_failure_change"() RETURNS trigger LANGUAGE plpgsql AS $$
begin
  insert into intake.tallies values ('failure_changes', null, 1);
  return null;
end $$;
CREATE TRIGGER "tally_added" AFTER INSERT ON "intake"."steps" FOR EACH ROW WHEN (new.state = 'failed') EXECUTE FUNCTION "intake"."tally_failure_change"();
CREATE TRIGGER "tally_changed" AFTER UPDATE OF "failure_reason", "replaced", "dismissed", "closed_at" ON "intake"."steps" FOR EACH ROW WHEN ('failed' IN (old.state, new.state)) EXECUTE FUNCTION "intake"."tally_failure_change"();
CREATE TRIGGER "tally_deleted" AFTER DELETE ON "intake"."steps" FOR EACH ROW WHEN (old.state = 'failed') EXECUTE FUNCTION "intake"."tally_failure_change"();
CREATE TRIGGER "tally_changed" AFTER INSERT OR DELETE ON "intake"."trash" FOR EACH ROW EXECUTE FUNCTION "intake"."tally_failure_change"();
CREATE TRIGGER "tally_emptied" AFTER TRUNCATE ON "intake"."steps" EXECUTE FUNCTION "intake"."tally_failure_change"();
`;
