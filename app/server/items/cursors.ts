import { z } from "zod";
import { MAX_SLICE, type Place, SOURCES } from "../../../db/content/search.js";
import type { Guess } from "../../../db/content/search-fewer.js";
import { MIN_SLICE } from "../../../db/content/search-plan.js";
import { Refusal } from "../refusal.js";

/** The years 1 to 9999, which JavaScript and Postgres write alike. */
const time = z.int().min(-62_135_596_800_000).max(253_402_300_799_999);
const slice = [z.enum(SOURCES), z.int().min(MIN_SLICE).max(MAX_SLICE), z.int32().nonnegative()] as const;

export const AGE = z.tuple([time, z.int()]);
export const DATED_PLACE = z.tuple([z.int32(), time, z.int()]);
export const PLACE = z.union([z.tuple(slice), z.tuple([...slice, z.int32(), time, z.int()])]).transform(
  ([source, size, given, ...after]): Place => ({
    source,
    size,
    given,
    after: after.length === 3 ? after : undefined,
  }),
);

export const numbersOf = ({ source, size, given, after }: Place) => [source, size, given, ...(after ?? [])];

/** A place in a listing and, among near matches, the guess that they answer. */
export function cursorOf(place: number[] | null, guess?: Guess): string | null {
  const texts = guess ? [guess.nearQuery, ...guess.leftOut] : [];
  return place && [place.join("_"), ...texts.map((text) => Buffer.from(text).toString("base64url"))].join(".");
}

export function readCursor<Read>(schema: z.ZodType<Read>, cursor: string | undefined): { place?: Read; guess?: Guess } {
  if (!cursor) return {};
  const [numbers = "", ...texts] = cursor.split(".");
  const [nearQuery, ...leftOut] = texts.map((text) => Buffer.from(text, "base64url").toString());
  const { data: place } = schema.safeParse(numbers.split("_").map((part) => (part ? Number(part) : Number.NaN)));
  if (place !== undefined) return { place, guess: nearQuery ? { nearQuery, leftOut } : undefined };
  throw new Refusal(400, "bad_cursor", "The cursor is not one that this listing gave. Pass nextCursor back unchanged.");
}
