import type { CardView } from "../contract/items.js";
import type { Client, Globals } from "./client.js";
import { ExitError, noteFailure } from "./exit.js";
import { type Line, print, report, warn } from "./terminal.js";
import { waitFor } from "./wait.js";

/** `skipped` says why nothing was done, where that is no failure. */
type Result = { item?: CardView; isNew?: boolean; movedTo?: string; skipped?: string };
export type Done = Result & { line?: Line };
type Outcome = Result & { given: string; error?: string };

/**
 * Does one thing to each argument in turn. One that is refused is reported, and the others go on. Only the loss of the
 * server ends it early, and what was done until then is still reported.
 */
export async function forEach<Subject extends { given: string }>(
  client: Client,
  subjects: Subject[],
  options: Globals & { wait?: boolean },
  act: (subject: Subject, index: number) => Promise<Done>,
): Promise<void> {
  const outcomes: Outcome[] = [];
  try {
    for (const [index, subject] of subjects.entries()) {
      const { given } = subject;
      try {
        const { line, item, ...result } = await act(subject, index);
        outcomes.push({ given, ...result, item: item && asCard(item) });
        if (result.skipped) warn(`${given}: ${result.skipped}`);
        if (line && !options.json && !options.wait) await print([line]);
      } catch (error) {
        if (error instanceof ExitError || !(error instanceof Error)) {
          if (index > 0) warn(`Stopped at ${given}, after ${index} of ${subjects.length}.`);
          throw error;
        }
        outcomes.push({ given, error: error.message });
        warn(`${given.slice(0, 200)}: ${error.message}`);
        noteFailure();
      }
    }
    if (!options.wait) return;
    const ids = outcomes.flatMap(({ item }) => item?.id ?? []);
    const ended = await waitFor(client, ids, options);
    for (const outcome of outcomes) outcome.item &&= ended.get(outcome.item.id);
  } finally {
    if (outcomes.length > 0) await report(options, { results: outcomes }, []);
  }
}

/** Without the text and the steps, which for a folder of books would fill the memory. */
function asCard({ text: _text, steps: _steps, ...card }: CardView & { text?: unknown; steps?: unknown }): CardView {
  return card;
}
