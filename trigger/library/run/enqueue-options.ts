import {
  type Info,
  MAX_INPUT_BYTES,
  type StepSpec,
  storable,
  storableInfo,
  type TriggerOptions,
} from "../../../db/ledger/step-spec.js";
import { cleanText } from "../../../db/text.js";

/** No name in the DNS is longer, and the index of the window could not hold every string that a URL allows. */
const MAX_HOST_LENGTH = 253;
export const MAX_TAGS = 10;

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

/** The part of a step's spec that its options make. */
export function enqueuedWith({ host, dependency, info, fallback, tags, delay, ...others }: EnqueueOptions) {
  const given: TriggerOptions = {
    ...others,
    tags: typeof tags === "string" ? [tags] : tags,
    delay: delay instanceof Date ? delay.toISOString() : delay,
  };
  // The engine would refuse every run of such a step.
  if (given.tags && given.tags.length > MAX_TAGS) throw new RangeError(`A run can have at most ${MAX_TAGS} tags.`);
  const hasOptions = Object.values(given).some((value) => value !== undefined);
  return {
    host: storableName(host),
    dependency: storableName(dependency),
    info: info && storableInfo(info),
    fallback,
    triggerOptions: hasOptions ? storable("The trigger's options", given, MAX_INPUT_BYTES) : undefined,
  };
}
