import type { Card } from "../../../db/content/cards.js";
import { factsSchema } from "../../../db/content/facts.js";
import type { Activity } from "../../../db/content/reports/activity.js";
import { policyOf } from "../../../db/ledger/settings.js";
import { readInput } from "../../../db/ledger/step-spec.js";
import type { Step } from "../../../trigger/index.js";
import type { CardView, StepView } from "../../contract/items.js";

const iso = (time: Date | null) => time?.toISOString() ?? null;

function failureOf({ failureReason: reason, failureMessage: message }: Pick<Step, "failureReason" | "failureMessage">) {
  return reason === null || message === null ? null : { reason, message };
}

export function stepView(step: Step): StepView {
  const { seq, itemId, failureReason, failureMessage, memo, line, plain, triggerOptions, ...shown } = step;
  return {
    ...shown,
    background: step.role !== "foreground",
    policy: policyOf(step),
    ownPolicy: step.policy,
    fallback: step.fallback?.task ?? null,
    fallbackInput: readInput(step.fallback?.input ?? null),
    successor: step.successor?.task ?? null,
    successorInput: readInput(step.successor?.input ?? null),
    failure: failureOf(step),
    createdAt: step.createdAt.toISOString(),
    startedAt: iso(step.startedAt),
    nextRunAt: iso(step.nextRunAt),
    closedAt: iso(step.closedAt),
  };
}

function activityView({ step, retry, hold, awaitsDeploy: awaitingDeploy }: Activity): CardView["activity"] {
  const { task, state, background, bulk, attempts, nextRunAt, policy } = stepView(step);
  return {
    ...{ task, state, background, bulk, attempts, nextRunAt, awaitingDeploy },
    maxAttempts: policy.maxAttempts,
    lastFailure: failureOf({ failureReason: retry?.reason ?? null, failureMessage: retry?.message ?? null }),
    waitWasRequested: retry?.disposition?.type === "retry_scheduled_at",
    hold: hold ? { ...hold, until: hold.until.toISOString() } : null,
  };
}

const itemPath = (id: string) => `/api/items/${encodeURIComponent(id)}`;

export const picturePath = (itemId: string, fileId: string) => `${itemPath(itemId)}/pictures/${fileId}`;

export function cardView(card: Card, activity: Activity | undefined): CardView {
  const {
    seq,
    givenTitle,
    failureReason,
    failureMessage,
    facts,
    ownCoverId,
    foundCoverId,
    originalId,
    hasRefused,
    ...plain
  } = card;
  const found = factsSchema.parse(facts ?? {});
  const path = itemPath(card.id);
  const coverId = ownCoverId ?? foundCoverId;
  return {
    ...plain,
    ...found,
    createdAt: card.createdAt.toISOString(),
    statusChangedAt: card.statusChangedAt.toISOString(),
    failure: failureOf(card),
    activity: activity ? activityView(activity) : null,
    progress: activity?.pages ? { pagesRead: activity.pages.read, pages: activity.pages.total } : null,
    hasContent: card.tags !== null,
    kind: card.kind ?? found.kind,
    title: card.ownTitle ?? found.title ?? card.fileName ?? givenTitle,
    tags: card.tags ?? [],
    ownTags: card.ownTags ?? [],
    // A new cover is a new file, so a browser may keep each address for good.
    coverUrl: coverId && `${path}/cover?v=${coverId}`,
    foundCoverUrl: foundCoverId && (ownCoverId ? picturePath(card.id, foundCoverId) : `${path}/cover?v=${coverId}`),
    originalUrl: originalId && `${path}/file`,
    canKeepAnyway: hasRefused && !activity,
    trashedUntil: iso(card.trashedUntil),
    snippet: null,
  };
}
