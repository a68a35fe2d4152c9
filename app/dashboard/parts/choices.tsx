import { number } from "../words/numbers.js";

type Props<Value> = {
  label: string;
  options: readonly { value: Value; name: string; count?: number }[];
  chosen: Value;
  onChoose: (value: Value) => void;
};

/** A few choices side by side, of which one holds. */
export function Choices<Value>({ label, options, chosen, onChoose }: Props<Value>) {
  return (
    <fieldset className="choices" aria-label={label}>
      {options.map(({ value, name, count }) => (
        <button key={name} type="button" aria-pressed={value === chosen} onClick={() => onChoose(value)}>
          {name} {count !== undefined && <span className="count">{number(count)}</span>}
        </button>
      ))}
    </fieldset>
  );
}
