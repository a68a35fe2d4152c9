import type { StepView } from "../../contract/items.js";
import type { ItemEvent } from "../../contract/types.js";
import { blameSetting, describeDisposition, describeEvent } from "../words/events.js";
import { exactClockTime, fullTime } from "../words/time.js";
import { Thrown } from "./thrown.js";

export function Events({ events, step }: { events: ItemEvent[]; step: StepView }) {
  return (
    <ol className="events">
      {events.map((event) => {
        const { text, tone } = describeEvent(event);
        // The item's failure repeats its step's, one line above.
        const { reason, message, disposition, error } =
          event.type === "item_failed" ? ({} as Partial<ItemEvent>) : event;
        return (
          <li key={event.id} data-tone={tone}>
            <time dateTime={event.at} title={fullTime(event.at)}>
              {exactClockTime(event.at)}
            </time>
            <div>
              <p>
                {text} {reason && <code className="pill">{reason}</code>}
              </p>
              {message && <p className="event-message">{message}</p>}
              {disposition && <p className="faint">{blameSetting(event, step) ?? describeDisposition(disposition)}</p>}
              {error && <Thrown error={error} />}
            </div>
          </li>
        );
      })}
    </ol>
  );
}
