// Tells circuit breakers what steps have met at their dependencies.
import {
  type Breaker,
  type BreakerEvent,
  EVERY_HOST,
  isOwnFault,
  newBreaker,
  nextBreaker,
} from "../../../db/ledger/breaker.js";
import { type BreakerReading, swapBreakers } from "../../../db/ledger/functions/breakers.js";
import { DEFAULT_PATIENCE } from "../../../db/ledger/policy.js";
import type { Step } from "../../../db/ledger/schema/steps.js";
import { policyOf } from "../../../db/ledger/settings.js";
import { commit } from "../commit.js";
import { callLedger } from "../connection.js";
import type { Ending, Judged } from "./verdict.js";

/** What one breaker is told. */
type News = { breaker: Breaker; event: BreakerEvent };

const breakerIn = ({ breakers, now }: BreakerReading, dependency: string) =>
  breakers.find((breaker) => breaker.dependency === dependency) ?? newBreaker(dependency, now);

/**
 * Works out the breakers' next states and stores them. If another process has changed one in between, it begins again
 * from that. Returns the reading that counted.
 */
async function tell(
  about: { dependencies: string[]; stepId?: string },
  newsIn: (reading: BreakerReading) => News[],
  known?: BreakerReading,
): Promise<BreakerReading> {
  const reading = known ?? ((await callLedger(swapBreakers, about)).result as BreakerReading);
  const changed = newsIn(reading).flatMap(({ breaker, event }) => {
    const next = nextBreaker(breaker, event, reading.now);
    return next === breaker ? [] : next;
  });
  const newer = changed.length > 0 && (await commit(swapBreakers, { ...about, changed }));
  return newer ? tell(about, newsIn, newer) : reading;
}

const subjectOf = ({ id, dependency, host }: Step) => ({
  dependencies: [String(dependency), ...(host ? [EVERY_HOST] : [])],
  stepId: id,
});

/**
 * A dependency that has not failed needs no breaker. The connection's must know when it was last heard from, or a few
 * hosts that time out together would look like its loss; but only bulk work is worth a write for that.
 */
function answerFrom(breaker: Breaker, { bulk }: Step): News[] {
  const isTroubled = breaker.state !== "closed" || breaker.failing.length > 0;
  const wantsTime = bulk && (breaker.version > 0 || breaker.dependency === EVERY_HOST);
  return isTroubled || wantsTime ? [{ breaker, event: { is: "answer" } }] : [];
}

/** The step has succeeded. `reading` came with its finish, so this costs no round trip while all is well. */
export async function tellSuccess(step: Step, reading: BreakerReading): Promise<void> {
  const subject = subjectOf(step);
  await tell(subject, (now) => subject.dependencies.flatMap((name) => answerFrom(breakerIn(now, name), step)), reading);
}

function newsOfFailure(step: Step, cause: Judged | undefined, reading: BreakerReading): News[] {
  const own = breakerIn(reading, String(step.dependency));
  const connection = step.host ? breakerIn(reading, EVERY_HOST) : undefined;
  const noNews = (breaker?: Breaker): News[] => (breaker && step.bulk ? [{ breaker, event: { is: "no_news" } }] : []);
  if (!cause) return [...noNews(own), ...noNews(connection)];

  const { reason, message, permanent, unanswered, requestedWaitMs: waitMs } = cause;
  const triedSince = reading.firstTriedAt ?? reading.now;
  const failure = { is: "failure", reason, message, patienceMs: patienceMsOf(step) } as const;
  const isOffline = reason === "offline" && connection !== undefined;

  const ofOwn = (): News[] => {
    // Someone has given up on the connection, and does not want to give up on each host in turn.
    if (isOffline || (unanswered && connection?.state === "given_up")) return noNews(own);
    if (permanent) return answerFrom(own, step);
    // A user's own action counts only when it is asked for a pause.
    if (!step.bulk && waitMs === undefined) return [];
    return [{ breaker: own, event: { ...failure, of: step.id, triedSince, waitMs } }];
  };
  const ofConnection = (breaker: Breaker): News[] => {
    // An answer of any kind, a 503 or a 429 too, proves that there is a connection.
    if (!unanswered) return answerFrom(breaker, step);
    if (permanent || !step.bulk) return noNews(breaker);
    // A host that is known to be down says nothing new of a connection that has ever answered.
    const hostSince = own.state === "open" ? 0 : own.failing.length > 0 ? own.since : triedSince;
    const since = Math.min(hostSince, triedSince);
    return [
      {
        breaker,
        event: { ...failure, of: String(step.host), triedSince: since, waitMs: isOffline ? waitMs : undefined },
      },
    ];
  };
  return [...(connection ? ofConnection(connection) : []), ...ofOwn()];
}

const patienceMsOf = (step: Step) => (policyOf(step).patience ?? DEFAULT_PATIENCE) * 1000;

/** A running step has ended badly. Returns the dependency that it is to wait for at no cost, if there is one. */
export async function tellFailure(step: Step, ending: Ending): Promise<string | undefined> {
  // An error that the task has not explained may be its own bug, and a crash says nothing of the dependency either.
  const cause = ending.is === "threw" && ending.cause.reason !== "unknown" ? ending.cause : undefined;
  if (!step.dependency || step.state !== "running" || !(step.bulk || cause)) return undefined;

  const reading = await tell(subjectOf(step), (now) => newsOfFailure(step, cause, now));
  const { now, firstTriedAt } = reading;
  if (!step.bulk || (firstTriedAt ?? now) + patienceMsOf(step) <= now) return undefined;
  if (breakerIn(reading, String(step.dependency)).state === "given_up") return undefined;
  return newsOfFailure(step, cause, reading).find(
    ({ breaker, event }) =>
      event.is === "failure" && nextBreaker(breaker, event, now).state === "open" && !isOwnFault(breaker, event),
  )?.breaker.dependency;
}

/** An operator has had enough of waiting for a dependency. False if its breaker is not open. */
export async function tellOperatorsWish(dependency: string, is: "try_now" | "give_up"): Promise<boolean> {
  const reading = await tell({ dependencies: [dependency] }, (now) => [
    { breaker: breakerIn(now, dependency), event: { is } },
  ]);
  return breakerIn(reading, dependency).state === "open";
}
