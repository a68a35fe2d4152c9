import { useNow } from "../words/clock.js";
import { ago, fullTime } from "../words/time.js";

export function Ago({ time }: { time: string }) {
  return (
    <time dateTime={time} title={fullTime(time)}>
      {ago(time, useNow(30_000))}
    </time>
  );
}
