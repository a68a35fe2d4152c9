// Only hashes are stored, so neither the database nor a backup of it lets anyone in.
import { boolean, index, text } from "drizzle-orm/pg-core";
import { intake, time } from "../../ledger/schema/columns.js";

/** The named tokens. `INTAKE_TOKEN` is never stored. */
export const tokens = intake.table("tokens", {
  id: text("id").primaryKey(),
  hash: text("hash").notNull().unique(),
  name: text("name").notNull(),
  /** Null for a token that sees everyone's items. */
  owner: text("owner"),
  readOnly: boolean("read_only").notNull(),
  createdAt: time("created_at").notNull().defaultNow(),
  lastUsedAt: time("last_used_at"),
});

export const sessions = intake.table(
  "sessions",
  {
    hash: text("hash").primaryKey(),
    /** The token that signed in. Null for `INTAKE_TOKEN`. */
    tokenId: text("token_id").references(() => tokens.id, { onDelete: "cascade" }),
    expiresAt: time("expires_at").notNull(),
  },
  (session) => [index("sessions_of_token").on(session.tokenId)],
);

export type Token = Omit<typeof tokens.$inferSelect, "hash">;
