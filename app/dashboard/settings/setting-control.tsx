import { useState } from "react";
import type { Overview } from "../../settings/overview.js";
import { useServer } from "../api/server.js";
import type { Control } from "./keys.js";

/** `undefined` leaves the setting out of the record. The server judges the values, and its refusal is shown. */
type Props = { id: string; control: Control; known: Overview; value: unknown; onChange: (value: unknown) => void };

export function SettingControl({ id, control, known, value, onChange }: Props) {
  const { savesContent } = useServer();
  if (control.type === "number") {
    return (
      <div className="with-unit">
        <input
          id={id}
          type="number"
          placeholder="Not set"
          value={String(value ?? "")}
          onChange={({ target }) => onChange(target.value === "" ? undefined : target.valueAsNumber)}
        />
        {control.unit && <span className="faint">{control.unit}</span>}
      </div>
    );
  }

  if (control.type === "choice") {
    const { options } = control;
    return (
      <select
        id={id}
        value={String(value ?? "")}
        onChange={({ target }) => onChange(options.find(([option]) => String(option) === target.value)?.[0])}
      >
        <option value="">Not set</option>
        {options.map(([option, name]) => (
          <option key={name} value={String(option)}>
            {name}
          </option>
        ))}
      </select>
    );
  }

  return (
    <>
      <select id={id} value={value ? "some" : ""} onChange={({ target }) => onChange(target.value ? [] : undefined)}>
        <option value="">Not set</option>
        <option value="some">Only these…</option>
      </select>
      {Array.isArray(value) && (
        <Checklist
          names={known[control.of]}
          chosen={value}
          takesOthers={control.of === "reasons" && !savesContent}
          onChange={onChange}
        />
      )}
    </>
  );
}

type ListProps = { names: string[]; chosen: string[]; takesOthers: boolean; onChange: (chosen: string[]) => void };

function Checklist({ names, chosen, takesOthers, onChange }: ListProps) {
  const [listed] = useState([...new Set([...names, ...chosen])]);
  const [others, setOthers] = useState("");
  const ticked = chosen.filter((name) => listed.includes(name));
  return (
    <div className="checklist">
      {listed.map((name) => (
        <label key={name} className="check">
          <input
            type="checkbox"
            checked={chosen.includes(name)}
            onChange={({ target }) =>
              onChange(target.checked ? [...chosen, name] : chosen.filter((one) => one !== name))
            }
          />
          <code>{name}</code>
        </label>
      ))}
      {takesOthers && (
        <input
          aria-label="Your application's own reasons"
          placeholder="Your application's own reasons, separated by commas"
          value={others}
          onChange={({ target }) => {
            setOthers(target.value);
            onChange([...ticked, ...target.value.split(/[\s,]+/).filter(Boolean)]);
          }}
        />
      )}
    </div>
  );
}
