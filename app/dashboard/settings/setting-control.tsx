import { useState } from "react";
import type { Overview } from "../../contract/types.js";
import { useServer } from "../api/server.js";
import type { Draft } from "./drafts.js";
import type { Control } from "./keys.js";

type Props = {
  id: string;
  control: Control;
  known: Overview;
  draft: Draft;
  /** The id of the text that says what is wrong with it. */
  problemId: string | undefined;
  onChange: (draft: Draft) => void;
};

export function SettingControl({ id, control, known, draft, problemId, onChange }: Props) {
  const { savesContent } = useServer();
  const field = { id, "aria-invalid": problemId !== undefined, "aria-describedby": problemId };
  const text = String(draft);
  if (control.type === "number") {
    return (
      <div className="with-unit">
        <input
          {...field}
          placeholder="Not set"
          autoComplete="off"
          value={text}
          onChange={({ target }) => onChange(target.value)}
        />
        {control.unit && /^[\d.]+$/.test(text) && <span className="faint">{control.unit}</span>}
      </div>
    );
  }

  if (control.type === "choice") {
    return (
      <select {...field} value={text} onChange={({ target }) => onChange(target.value)}>
        <option value="">Not set</option>
        {control.options.map(([option, name]) => (
          <option key={name} value={String(option)}>
            {name}
          </option>
        ))}
      </select>
    );
  }

  return (
    <>
      <select
        {...field}
        value={Array.isArray(draft) ? "some" : draft}
        onChange={({ target }) => onChange(target.value === "some" ? [] : target.value)}
      >
        <option value="">Not set</option>
        <option value="some">Only these…</option>
        <option value="none">None</option>
      </select>
      {Array.isArray(draft) && (
        <Checklist
          names={known[control.of]}
          chosen={draft}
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
