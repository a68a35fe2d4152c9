export const ledger = /* sql */ `
ALTER TABLE "intake"."holds" RENAME COLUMN "host" TO "dependency";
DROP INDEX "intake"."steps_outside_window";
ALTER TABLE "intake"."observers" DROP CONSTRAINT "observers_pkey";
ALTER TABLE "intake"."holds" ADD COLUMN "state" text DEFAULT 'watching' NOT NULL;
ALTER TABLE "intake"."holds" ADD COLUMN "failing" jsonb DEFAULT '[]'::jsonb NOT NULL;
ALTER TABLE "intake"."holds" ADD COLUMN "since" timestamp (3) with time zone DEFAULT now() NOT NULL;
ALTER TABLE "intake"."holds" ADD COLUMN "asked_until" timestamp (3) with time zone;
ALTER TABLE "intake"."holds" ADD COLUMN "answered_at" timestamp (3) with time zone;
ALTER TABLE "intake"."holds" ADD COLUMN "reason" text;
ALTER TABLE "intake"."holds" ADD COLUMN "message" text;
ALTER TABLE "intake"."ledger" ADD COLUMN "oldest_usable_version" integer DEFAULT 0 NOT NULL;
ALTER TABLE "intake"."ledger" ADD COLUMN "functions_version" integer DEFAULT 0 NOT NULL;
ALTER TABLE "intake"."events" ADD COLUMN "error" jsonb;
ALTER TABLE "intake"."observers" ADD COLUMN "seen_at" timestamp (3) with time zone DEFAULT now() NOT NULL;
ALTER TABLE "intake"."observers" ADD COLUMN "resume_at" timestamp (3) with time zone;
ALTER TABLE "intake"."steps" ADD COLUMN "memo" jsonb;
ALTER TABLE "intake"."steps" ADD COLUMN "dependency" text;
ALTER TABLE "intake"."steps" ADD COLUMN "passed_over" boolean DEFAULT false NOT NULL;
ALTER TABLE "intake"."steps" ADD COLUMN "probe_at" timestamp (3) with time zone;
ALTER TABLE "intake"."steps" ADD COLUMN "failing_since" timestamp (3) with time zone;
ALTER TABLE "intake"."steps" ADD COLUMN "error" jsonb;
ALTER TABLE "intake"."steps" ADD COLUMN "dismissed" boolean DEFAULT false NOT NULL;
CREATE INDEX "steps_outside_window_by_dependency" ON "intake"."steps" USING btree ("passed_over","dependency","task","bulk","seq") WHERE state = 'pending' and not released and dependency is not null;
CREATE INDEX "steps_probing" ON "intake"."steps" USING btree ("probe_at") WHERE probe_at is not null and state in ('pending', 'queued', 'retry_wait');
CREATE INDEX "steps_queued_for_users" ON "intake"."steps" USING btree ("dispatched_at") WHERE state = 'queued' and not bulk and not awaiting_deploy;
CREATE INDEX "steps_outside_window" ON "intake"."steps" USING btree ("task","bulk","passed_over","seq") WHERE state = 'pending' and not released;
ALTER TABLE "intake"."observers" ADD CONSTRAINT "observers_one_a_version" UNIQUE NULLS NOT DISTINCT("name","event_types","task");

UPDATE intake.holds SET state = 'holding', asked_until = CASE WHEN dependency <> '*' THEN until END WHERE until > now();
INSERT INTO intake.holds (dependency, until) VALUES ('*', now()) ON CONFLICT DO NOTHING;
UPDATE intake.steps SET dependency = host WHERE host IS NOT NULL AND input IS NOT NULL;
-- Under keepInput: false, the first step's input is kept nowhere.
UPDATE intake.items SET first_step = first_step - 'input' - 'fallback' WHERE 'false' = coalesce(
  (SELECT value -> 'keepInput' FROM intake.settings WHERE scope = first_step ->> 'task'),
  (SELECT value -> 'keepInput' FROM intake.settings WHERE scope = 'all'),
  first_step -> 'policy' -> 'keepInput');
`;
