export const content = /* sql */ `
CREATE TABLE "intake"."sessions" (
	"hash" text PRIMARY KEY NOT NULL,
	"token_id" text,
	"expires_at" timestamp (3) with time zone NOT NULL
);
CREATE TABLE "intake"."tokens" (
	"id" text PRIMARY KEY NOT NULL,
	"hash" text NOT NULL,
	"name" text NOT NULL,
	"owner" text,
	"read_only" boolean NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"last_used_at" timestamp (3) with time zone,
	CONSTRAINT "tokens_hash_unique" UNIQUE("hash")
);
ALTER TABLE "intake"."sessions" ADD CONSTRAINT "sessions_token_id_tokens_id_fk" FOREIGN KEY ("token_id") REFERENCES "intake"."tokens"("id") ON DELETE cascade ON UPDATE no action;
CREATE INDEX "sessions_of_token" ON "intake"."sessions" USING btree ("token_id");
`;
