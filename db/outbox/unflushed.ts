import { sql } from "drizzle-orm";

/**
 * A condition, always true, that lets its statement commit without waiting for the disk. It is for writes whose loss in
 * a power cut only makes something be told again.
 */
export const UNFLUSHED = sql`(select set_config('synchronous_commit', 'off', true)) is not null`;
