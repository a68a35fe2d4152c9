import type { z } from "zod";
import type { outcomesSchema } from "../../contract/types.js";
import { counted, number } from "../words/numbers.js";
import { clockTime, dayOfYear } from "../words/time.js";
import type { Period } from "./periods.js";

export type Outcomes = z.infer<typeof outcomesSchema>;

const DAY_MS = 86_400_000;

/** The top of the scale: a round, even number, so that the middle line has a whole one. */
function ceilingOf(most: number): number {
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most / 4 || 1)));
  return Math.max(unit, Math.ceil(most / unit) * unit);
}

/** `unresolved` is the number on the sidebar's badge. */
type Props = Outcomes & { start: number; period: Period; unresolved: number };

export function Chart({ intervals, start, period, unresolved }: Props) {
  const byTime = new Map(intervals.map((interval) => [Date.parse(interval.at), interval]));
  const bars = Array.from({ length: period.bars }, (_, index) => {
    const at = start + index * period.barMs;
    return { completed: 0, failed: 0, ...byTime.get(at), at };
  });
  const total = (outcome: "completed" | "failed") => bars.reduce((sum, bar) => sum + bar[outcome], 0);
  const ceiling = ceilingOf(Math.max(...bars.map(({ completed, failed }) => completed + failed)));
  const tick = period.bars * period.barMs > DAY_MS ? dayOfYear : clockTime;
  const when = (at: number) => (period.barMs < DAY_MS ? `${dayOfYear(at)}, ${clockTime(at)}` : dayOfYear(at));

  return (
    <figure className="panel padded chart">
      <figcaption className="legend">
        <span data-series="completed">
          <strong>{number(total("completed"))}</strong> completed
        </span>
        <span data-series="failed">
          <strong>{number(total("failed"))}</strong> failed
        </span>
        <span className="since">since {when(start)}</span>
      </figcaption>
      <div className="chart-scale" aria-hidden>
        {[ceiling, ceiling / 2, 0].map((value) => (
          <span key={value}>{number(value)}</span>
        ))}
      </div>
      <div className="chart-bars">
        {bars.map(({ at, completed, failed }) => {
          const label = `${when(at)}: ${number(completed)} completed, ${number(failed)} failed`;
          return (
            <div key={at} role="img" aria-label={label} aria-hidden={completed + failed === 0} title={label}>
              {completed > 0 && <span data-series="completed" style={{ height: `${(100 * completed) / ceiling}%` }} />}
              {failed > 0 && <span data-series="failed" style={{ height: `${(100 * failed) / ceiling}%` }} />}
            </div>
          );
        })}
      </div>
      <div className="chart-times" aria-hidden>
        {[0, 1, 2].map((third) => (
          <span key={third}>{tick(start + (third / 3) * period.bars * period.barMs)}</span>
        ))}
        <span>Now</span>
      </div>
      {total("failed") > 0 && total("failed") !== unresolved && (
        <p className="chart-note faint">
          This includes failures since retried, dismissed or trashed. The badge counts what is still to look at:{" "}
          {counted(unresolved, "item")}.
        </p>
      )}
    </figure>
  );
}
