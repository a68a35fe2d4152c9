// Items as the API gives them. The dashboard and the command line take their types from here.
import { z } from "zod";
import { factsSchema, KINDS } from "../../db/content/facts.js";
import { MAX_MATCHES } from "../../db/content/hits.js";
import { snippetSchema } from "../../db/content/snippet.js";
import { attemptErrorSchema } from "../../db/ledger/event.js";
import { policySchema } from "../../db/ledger/policy.js";
import { ITEM_STATUSES } from "../../db/ledger/schema/items.js";
import { CHILD_POLICIES, STEP_ROLES, STEP_STATES } from "../../db/ledger/step.js";

const time = z.iso.datetime();
const failure = z.object({ reason: z.string(), message: z.string() });
const info = z.record(z.string(), z.string());

export const stepSchema = z
  .object({
    id: z.string(),
    task: z.string(),
    state: z.enum(STEP_STATES),
    role: z.enum(STEP_ROLES),
    background: z.boolean(),
    bulk: z.boolean(),
    input: z.unknown().describe("As first enqueued. Null once erased."),
    info,
    host: z.string().nullable(),
    dependency: z.string().nullable().describe("What it calls: its host, or a name."),
    policy: policySchema.describe("The task's own, under the settings that the step was dispatched with."),
    ownPolicy: policySchema,
    settings: z.unknown().describe("As they stood at dispatch, with their warnings."),
    fallback: z.string().nullable().describe("The task that starts if this step fails."),
    fallbackInput: z.unknown(),
    successor: z.string().nullable().describe("The task that starts once the children are done."),
    successorInput: z.unknown(),
    parentId: z.string().nullable(),
    childKey: z.string().nullable(),
    childPolicy: z.enum(CHILD_POLICIES).nullable(),
    predecessorId: z.string().nullable(),
    requeuedFrom: z.string().nullable(),
    replaced: z.boolean().describe("Another step has taken its place."),
    runId: z.string().nullable(),
    attempts: z.int(),
    result: z.unknown(),
    error: attemptErrorSchema.nullable().describe("What its last attempt threw."),
    dismissed: z.boolean(),
    failure: failure.nullable(),
    createdAt: time,
    startedAt: time.nullable(),
    nextRunAt: time.nullable().describe("The end of its delay or backoff."),
    closedAt: time.nullable(),
  })
  .meta({ id: "Step" });

export const holdOfStepSchema = z.object({ dependency: z.string(), until: time, message: z.string().nullable() });

const activitySchema = stepSchema
  .pick({
    task: true,
    state: true,
    background: true,
    bulk: true,
    attempts: true,
    nextRunAt: true,
  })
  .extend({
    awaitingDeploy: z.boolean(),
    maxAttempts: z.int(),
    lastFailure: failure.nullable().describe("Why the step waits until `nextRunAt`."),
    waitWasRequested: z.boolean().describe("The source asked for that time, with Retry-After."),
    hold: holdOfStepSchema
      .nullable()
      .describe("The outage that it waits out: what is down, when that is next tried, and its latest failure."),
  });

export const cardSchema = z
  .object({
    id: z.string(),
    url: z.string().nullable(),
    fileName: z.string().nullable(),
    host: z.string().nullable(),
    owner: z.string(),
    info,
    createdAt: time,
    status: z.enum(ITEM_STATUSES),
    statusChangedAt: time,
    failure: failure.nullable().describe("Set exactly when the item has failed."),
    dismissed: z.boolean().describe("It has failed, and is kept as a bookmark outside Failures."),
    activity: activitySchema.nullable().describe("The open root step, while the item is processed or reprocessed."),
    progress: z.object({ pagesRead: z.int(), pages: z.int() }).nullable().describe("While a scan is being read."),
    firstTask: z.string(),
    hasContent: z.boolean().describe("False for an item of an application's own tasks."),
    ...factsSchema.shape,
    forcedKind: z.enum(KINDS).nullable(),
    ownTitle: z.string().nullable(),
    ownTags: z.array(z.string()),
    note: z.string().nullable(),
    date: z.iso.date().nullable().describe("The day that the item is from, if the user has entered it."),
    coverUrl: z.string().nullable().describe("A path on this server."),
    foundCoverUrl: z
      .string()
      .nullable()
      .describe("The cover made from the original. It differs once the cover is swapped."),
    originalUrl: z.string().nullable(),
    version: z.int().nullable().describe("The id of the current version."),
    canKeepAnyway: z
      .boolean()
      .describe("A page or file that came was refused as not being the content, and is at hand."),
    trashedUntil: time.nullable().describe("While it is in the trash: when it will be deleted."),
    snippet: snippetSchema.nullable().describe("In a search, where the text matches."),
  })
  .meta({ id: "Card" });

export const itemSchema = cardSchema
  .extend({
    text: z.string().nullable(),
    hasLayout: z.boolean().describe("The reader has a page's structure, and not only paragraphs of `text`."),
    originalType: z.string().nullable().describe("The media type of the file at `originalUrl`."),
    waitingFile: z
      .object({ name: z.string().nullable(), mediaType: z.string() })
      .nullable()
      .describe("A replacement that could not be read. It is kept until it is read, discarded or replaced."),
    concurrencyKey: z.string().nullable(),
    firstStep: z.object({ task: z.string(), input: z.unknown() }),
    steps: z.array(stepSchema),
  })
  .meta({ id: "Item" });

export const SORTS = ["date", "date-ascending"] as const;

export type Sort = (typeof SORTS)[number];
/** The reply to a save of what was already saved. */
export const knownItemSchema = itemSchema.extend({
  wasInTrash: z.boolean().describe("The save found it in the trash."),
});

/** Of one query in one item. */
const hasMore = z.boolean().describe(`There are more than these ${MAX_MATCHES}.`);

const best = z.int().describe("The index of the match that begins the passage with the most and the rarest words.");

const matchSchema = z.object({
  start: z.int().describe("In the item's `text`, in UTF-16 code units."),
  end: z.int(),
  page: z.int().nullable().describe("Of a PDF, counted from 1. Null if its text was stored without its pages."),
});

export const matchesSchema = z.object({ matches: z.array(matchSchema), hasMore, best });

export const readerSchema = z.object({
  html: z.string().describe("Its pictures are paths on this server, and its links are absolute."),
  missingPictures: z.int().describe("How many are left out, because they have not been stored."),
  marked: z
    .object({ count: z.int(), hasMore, best })
    .optional()
    .describe("With `q`: the matches, each in `<mark data-match>`."),
});

export const versionSchema = z
  .object({
    id: z.int().describe("Counted from 1, as the originals came."),
    isCurrent: z.boolean(),
    savedAt: time,
    title: z.string().nullable(),
    opening: z.string().nullable().describe("The start of its text."),
    characters: z.int(),
    hasOriginal: z.boolean().describe("False for a page that was saved before Intake stored pages."),
    uploadName: z.string().nullable().describe("The name of the file, if the user gave it."),
  })
  .meta({ id: "Version" });

export type MatchView = z.infer<typeof matchSchema>;
export type MatchesView = z.infer<typeof matchesSchema>;
export type ReaderView = z.infer<typeof readerSchema>;
export type VersionView = z.infer<typeof versionSchema>;
export type StepView = z.infer<typeof stepSchema>;
export type CardView = z.infer<typeof cardSchema>;
export type ItemView = z.infer<typeof itemSchema>;
export type KnownItemView = z.infer<typeof knownItemSchema>;
