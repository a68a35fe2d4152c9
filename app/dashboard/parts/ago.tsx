import { isDayOnly } from "../../contract/rules.js";
import { useNow } from "../words/clock.js";
import { ago, calendarDate, fullTime } from "../words/time.js";

export function Ago({ time }: { time: string }) {
  const now = useNow(30_000);
  if (isDayOnly(time)) return <time dateTime={time.slice(0, 10)}>{calendarDate(time)}</time>;
  return (
    <time dateTime={time} title={fullTime(time)}>
      {ago(time, now)}
    </time>
  );
}
