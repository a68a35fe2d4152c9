import { type SQL, sql } from "drizzle-orm";
import { BATCH_BYTES, pack, type Row } from "./format.js";
import type { Extent, Spool } from "./spool.js";
import { type Column, listed, nameOf, type Session, type Table } from "./tables.js";

/** A row's place on disk, its `ctid`, is kept as one number: its page times this, plus its slot in the page. */
const SLOTS = 2 ** 16;
/** The most of a table that one statement looks through. */
const STRIDE = 64 * SLOTS;

const tid = (place: number) => `(${Math.floor(place / SLOTS)},${place % SLOTS})`;

/** The rows between two places, as they were when they were read. */
type Segment = { from: number; to: number; rows: number; fingerprint: bigint; extent: Extent };

/** Neither function fetches a large value to measure it. */
const sizeOf = ({ name, type }: Column) =>
  sql`coalesce(${sql.raw(["text", "bytea"].includes(type) ? "octet_length" : "pg_column_size")}(${sql.identifier(name)}), 0)`;

/**
 * A table's copy in a spool, which can be brought up to date by reading only what has changed.
 *
 * Postgres never changes a row where it lies: it writes a new version, stamped with its transaction in `xmin`. So a
 * stretch of the table that has the same stamps in the same places has the same values.
 */
export class TableCopy {
  #segments: Segment[] = [];
  readonly #relation: SQL;
  readonly #versionHash: SQL;

  constructor(
    readonly table: Table,
    readonly spool: Spool,
  ) {
    this.#relation = sql`format('intake.%I', ${table.name}::text)::regclass`;
    // VACUUM FULL moves rows and keeps their stamps, but it also gives the table another file.
    const file = sql`(select pg_relation_filenode(${this.#relation})::bigint)`;
    this.#versionHash = sql`hashtextextended(ctid::text || xmin::text, ${file})`;
  }

  get rows(): number {
    return this.#segments.reduce((sum, { rows }) => sum + rows, 0);
  }

  async *members(): AsyncGenerator<Buffer> {
    for (const { rows, extent } of this.#segments) if (rows > 0) yield await this.spool.read(extent);
  }

  /** In a snapshot, it leaves the copy exact. Outside one, it leaves less for the next call to read. */
  async catchUp(db: Session, signal?: AbortSignal): Promise<void> {
    const fingerprints = await this.#fingerprints(db);
    const segments: Segment[] = [];
    const read = async (from: number, to: number) => {
      for (let place = from; place < to; ) {
        signal?.throwIfAborted();
        const segment = await this.#readSegment(db, place, Math.min(to, place + STRIDE));
        segments.push(segment);
        place = segment.to;
      }
    };

    for (const [index, segment] of this.#segments.entries()) {
      if (segment.fingerprint === (fingerprints.get(index) ?? 0n)) segments.push(segment);
      else await read(segment.from, segment.to);
    }
    await read(segments.at(-1)?.to ?? 0, await this.#end(db));
    this.#segments = segments;
  }

  async #end(db: Session): Promise<number> {
    const [size] = await db.execute<{ pages: string }>(
      sql`select pg_relation_size(${this.#relation}) / current_setting('block_size')::int as pages`,
    );
    return Number(size?.pages) * SLOTS;
  }

  /** By the segment's index. It touches no value, so its time does not grow with texts and files. */
  async #fingerprints(db: Session): Promise<Map<number, bigint>> {
    if (this.#segments.length === 0) return new Map();
    const ends = `{${this.#segments.map(({ to }) => `"${tid(to)}"`).join()}}`;
    // Outside a subquery, the list would be parsed again for every row.
    const sums = await db.execute<{ index: number; sum: string }>(sql`
      select width_bucket(ctid, (select ${ends}::text::tid[])) as index, sum(${this.#versionHash}) as sum
      from ${nameOf(this.table)} group by 1`);
    return new Map(sums.map(({ index, sum }) => [index, BigInt(sum)]));
  }

  /** Reads from `from` until it has a batch, or has come to `to`. */
  async #readSegment(db: Session, from: number, to: number): Promise<Segment> {
    const { columns } = this.table;
    const size = sql.join(columns.map(sizeOf), sql` + `);
    const found = await db.execute<{
      place: string;
      hash: string;
      through: string;
      [value: `v${number}`]: Row[number];
    }>(sql`
      select (place::text::point)[0]::bigint * ${SLOTS}::int + (place::text::point)[1]::bigint as place, hash, through,
        ${listed(columns.map((_, index) => sql.raw(`v${index}::text`)))}
      from (
        select ctid as place, ${this.#versionHash} as hash, ${size} as size, sum(${size}) over (order by ctid) as through,
          ${listed(columns.map(({ name }, index) => sql`${sql.identifier(name)} as ${sql.raw(`v${index}`)}`))}
        from ${nameOf(this.table)} where ctid >= ${tid(from)}::text::tid and ctid < ${tid(to)}::text::tid) stretch
      where through - size < ${BATCH_BYTES} order by stretch.place`);

    const last = found.at(-1);
    const rows = found.map((row) => columns.map((_, index) => row[`v${index}`] ?? null));
    return {
      from,
      to: last && Number(last.through) >= BATCH_BYTES ? Number(last.place) + 1 : to,
      rows: rows.length,
      fingerprint: found.reduce((sum, { hash }) => sum + BigInt(hash), 0n),
      extent: await this.spool.append(await pack(rows, { isHex: columns.some(({ type }) => type === "bytea") })),
    };
  }
}
