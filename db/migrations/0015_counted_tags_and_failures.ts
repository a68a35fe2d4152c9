export const content = /* sql */ `
DROP FUNCTION "intake"."tally_failure_change", "intake"."tally_items" CASCADE;
DELETE FROM "intake"."tallies" WHERE "counted" <> 'items';
CREATE TABLE "intake"."tag_tallies" (
	"key" text NOT NULL,
	"owner" text NOT NULL,
	"items" integer NOT NULL,
	"own" integer NOT NULL
);
CREATE TABLE "intake"."tag_totals" (
	"key" text NOT NULL,
	"owner" text NOT NULL,
	"items" integer NOT NULL,
	"own" integer NOT NULL,
	CONSTRAINT "tag_totals_key_owner_pk" PRIMARY KEY("key","owner")
);
CREATE TABLE "intake"."unresolved_failures" (
	"step_id" uuid PRIMARY KEY NOT NULL,
	"failed_at" timestamp (3) with time zone NOT NULL,
	"is_background" boolean NOT NULL,
	"item_id" text NOT NULL,
	"owner" text NOT NULL,
	"task" text NOT NULL,
	"host" text,
	"reason" text NOT NULL,
	"message" text NOT NULL,
	"thrown" text,
	"thrown_at" text
);
ALTER TABLE "intake"."tallies" ALTER COLUMN "owner" SET NOT NULL;
ALTER TABLE "intake"."unresolved_failures" ADD CONSTRAINT "unresolved_failures_step_id_steps_id_fk" FOREIGN KEY ("step_id") REFERENCES "intake"."steps"("id") ON DELETE cascade ON UPDATE no action;
CREATE INDEX "tag_totals_commonest" ON "intake"."tag_totals" USING btree ("owner",(own > 0) desc,items desc,"key","own");
ALTER TABLE "intake"."tallies" DROP COLUMN "counted";

-- OR REPLACE, because restoring an older backup drops the tables and leaves these.
CREATE OR REPLACE FUNCTION "intake"."tally_items"() RETURNS trigger LANGUAGE plpgsql AS $$
begin
  case tg_op
    when 'INSERT' then insert into intake.tallies select owner, count(*) from changed group by owner;
    when 'DELETE' then insert into intake.tallies select owner, -count(*) from changed group by owner;
    when 'UPDATE' then
      insert into intake.tallies values (old.owner, -1), (new.owner, 1);
      update intake.unresolved_failures set owner = new.owner, host = coalesce(steps.host, new.host)
      from intake.steps where steps.item_id = new.id and step_id = steps.id;
    when 'TRUNCATE' then delete from intake.tallies; delete from intake.tag_tallies; delete from intake.tag_totals;
  end case;
  return null;
end $$;
CREATE TRIGGER "tally_added" AFTER INSERT ON "intake"."items" REFERENCING NEW TABLE AS changed EXECUTE FUNCTION "intake"."tally_items"();
CREATE TRIGGER "tally_deleted" AFTER DELETE ON "intake"."items" REFERENCING OLD TABLE AS changed EXECUTE FUNCTION "intake"."tally_items"();
CREATE TRIGGER "tally_moved" AFTER UPDATE OF "owner", "host" ON "intake"."items" FOR EACH ROW WHEN ((old.owner, old.host) IS DISTINCT FROM (new.owner, new.host)) EXECUTE FUNCTION "intake"."tally_items"();
CREATE TRIGGER "tally_emptied" AFTER TRUNCATE ON "intake"."items" EXECUTE FUNCTION "intake"."tally_items"();

-- A tagging that has no key yet is counted when it gets one.
CREATE OR REPLACE FUNCTION "intake"."tally_tags"() RETURNS trigger LANGUAGE plpgsql AS $$
begin
  if tg_op <> 'DELETE' then
    insert into intake.tag_tallies select key, owner, count(*), sum(is_own::int) from added where key is not null group by key, owner;
  end if;
  if tg_op <> 'INSERT' then
    insert into intake.tag_tallies select key, owner, -count(*), -sum(is_own::int) from removed where key is not null group by key, owner;
  end if;
  return null;
end $$;
CREATE TRIGGER "tally_added" AFTER INSERT ON "intake"."taggings" REFERENCING NEW TABLE AS added EXECUTE FUNCTION "intake"."tally_tags"();
CREATE TRIGGER "tally_changed" AFTER UPDATE ON "intake"."taggings" REFERENCING OLD TABLE AS removed NEW TABLE AS added EXECUTE FUNCTION "intake"."tally_tags"();
CREATE TRIGGER "tally_deleted" AFTER DELETE ON "intake"."taggings" REFERENCING OLD TABLE AS removed EXECUTE FUNCTION "intake"."tally_tags"();
INSERT INTO "intake"."tag_totals" SELECT "key", "owner", count(*), sum("is_own"::int) FROM "intake"."taggings" WHERE "key" IS NOT NULL GROUP BY "key", "owner";
-- Only the first 4,000 characters of an item's tags were indexed, so these are indexed again. UTF-16 is never longer than UTF-8.
UPDATE "intake"."contents" SET "terms_version" = 0 WHERE octet_length("tags"::text) > 4000;

CREATE OR REPLACE FUNCTION "intake"."tally_failure"() RETURNS trigger LANGUAGE plpgsql AS $$
begin
  delete from intake.unresolved_failures where step_id = new.id;
  insert into intake.unresolved_failures
  select step.id, step.closed_at, step.role <> 'foreground', item.id, item.owner, step.task, coalesce(step.host, item.host),
    step.failure_reason, step.failure_message,
    case when step.failure_reason = 'unknown' and step.error ->> 'name' not like '%StepError:%'
      then left((step.error ->> 'name') || ': ' || (step.error ->> 'message'), 300) end,
    case when step.failure_reason = 'unknown' then step.error ->> 'thrownAt' end
  from intake.steps step join intake.items item on item.id = step.item_id
  where step.id = new.id and step.state = 'failed' and step.parent_id is null and not step.replaced and not step.dismissed;
  return null;
end $$;
CREATE TRIGGER "tally_added" AFTER INSERT ON "intake"."steps" FOR EACH ROW WHEN (new.state = 'failed') EXECUTE FUNCTION "intake"."tally_failure"();
CREATE TRIGGER "tally_changed" AFTER UPDATE OF "failure_reason", "failure_message", "error", "parent_id", "replaced", "dismissed", "closed_at" ON "intake"."steps" FOR EACH ROW WHEN ('failed' IN (old.state, new.state)) EXECUTE FUNCTION "intake"."tally_failure"();
-- This changes nothing, but fires that trigger for the failures that are there.
UPDATE "intake"."steps" SET "dismissed" = false WHERE "state" = 'failed' AND "parent_id" IS NULL AND NOT "replaced" AND NOT "dismissed";
`;
