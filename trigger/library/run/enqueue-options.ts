import { parseNaturalLanguageDurationInMs } from "@trigger.dev/core/v3/isomorphic";
import { type Info, type StepSpec, storable, storableInfo, type TriggerOptions } from "../../../db/ledger/step-spec.js";
import { cleanText } from "../../../db/text.js";

/** No name in the DNS is longer, and the index of the window could not hold every string that a URL allows. */
const MAX_HOST_LENGTH = 253;
export const MAX_TAGS = 10;
/** Trigger.dev's limit for metadata, which is the only option that can be large. */
const MAX_OPTIONS_BYTES = 256 * 1024;

const storableName = (name = "") => cleanText(name.slice(0, MAX_HOST_LENGTH)) || undefined;

export type EnqueueOptions = {
  /** The host that the step will call. Bulk steps take turns on it, and are held while it is down. */
  host?: string;
  /** Names what the step calls, such as "model", if that is not its `host`. While it is down, bulk steps are held. */
  dependency?: string;
  /** Added to the info that the step inherits. */
  info?: Info;
  /** Starts in place of failing the item or the parent. */
  fallback?: StepSpec;

  // These are Trigger.dev's own.
  tags?: string | string[];
  metadata?: Record<string, unknown>;
  delay?: string | Date;
  machine?: string;
  queue?: string;
  concurrencyKey?: string;
  priority?: number;
  ttl?: string | number;
  region?: string;
};

/** Trigger.dev ignores a delay that it cannot read, and the step would then run at once. */
function storableDelay(delay: string | Date | undefined): string | undefined {
  if (!delay) return undefined;
  if (typeof delay === "string" && parseNaturalLanguageDurationInMs(delay) !== undefined) return delay;
  // `Date` finds a time in almost any text that has a number in it.
  const time = new Date(typeof delay === "string" && !/\d{4}/.test(delay) ? Number.NaN : delay);
  if (Number.isNaN(time.getTime()))
    throw new RangeError(`A delay is a duration such as "1h30m", or a date. "${delay}" is neither.`);
  return time.toISOString();
}

/** The part of a step's spec that its options make. */
export function enqueuedWith({ host, dependency, info, fallback, tags, delay, ...others }: EnqueueOptions) {
  const given: TriggerOptions = {
    ...others,
    tags: typeof tags === "string" ? [tags] : tags,
    delay: storableDelay(delay),
  };
  // The engine would refuse every run of such a step.
  if (given.tags && given.tags.length > MAX_TAGS) throw new RangeError(`A run can have at most ${MAX_TAGS} tags.`);
  if (typeof given.ttl === "string" && given.ttl !== "0" && parseNaturalLanguageDurationInMs(given.ttl) === undefined)
    throw new RangeError(`A ttl is a duration such as "1h30m", or a number of seconds. "${given.ttl}" is neither.`);
  const hasOptions = Object.values(given).some((value) => value !== undefined);
  return {
    host: storableName(host),
    dependency: storableName(dependency),
    info: info && storableInfo(info),
    fallback,
    triggerOptions: hasOptions ? storable("The trigger's options", given, MAX_OPTIONS_BYTES) : undefined,
  };
}
