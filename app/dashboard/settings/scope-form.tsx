import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import type { Overview } from "../../settings/overview.js";
import { cache } from "../api/cache.js";
import { send } from "../api/client.js";
import { Button } from "../parts/button.js";
import { Problem } from "../parts/dialog.js";
import { notify } from "../parts/toasts.js";
import { describeValue, KEYS, type Key, SETTINGS } from "./keys.js";
import { SettingControl } from "./setting-control.js";

export const scopeName = (scope: string) => (scope === "all" ? "All tasks" : scope);

type Props = Overview["scopes"][number] & { known: Overview };

export function ScopeForm({ scope, record, inForce, known }: Props) {
  // Only the edits are held, so that saving keeps what someone else has changed in the meantime.
  const [edits, setEdits] = useState<Partial<Record<Key, unknown>>>({});
  const values = { ...record, ...edits };
  const save = useMutation({
    meta: { showsOwnError: true },
    mutationFn: () => send("PUT", `/api/settings/${encodeURIComponent(scope)}`, values),
    onSuccess: async () => {
      await cache.invalidateQueries({ queryKey: ["settings"] });
      setEdits({});
      notify({ text: "The settings were saved." });
    },
  });
  const discard = () => {
    setEdits({});
    save.reset();
  };

  return (
    <form
      className="panel divided"
      aria-label={scopeName(scope)}
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate();
      }}
    >
      <div className="setting">
        <h2>{scopeName(scope)}</h2>
        <span className="eyebrow">Set here</span>
        <span className="eyebrow">In force, and its source</span>
      </div>
      {KEYS.map((key) => {
        const { name, help, control } = SETTINGS[key];
        const { value, source = "code" } = inForce[key] ?? {};
        const unset = scope !== "all" && control.type === "list" ? "All" : "Each task's own";
        return (
          <div key={key} className="setting">
            <div>
              <label htmlFor={key}>{name}</label> <code className="faint">{key}</code>
              <p className="faint">{help}</p>
            </div>
            <SettingControl
              id={key}
              control={control}
              known={known}
              value={values[key]}
              onChange={(value) => setEdits({ ...edits, [key]: value })}
            />
            <p className="in-force">
              <span>{value === undefined ? unset : describeValue(control, value)}</span>
              <span className="pill" data-tone={source === "code" ? "plain" : "busy"}>
                {source}
              </span>
            </p>
          </div>
        );
      })}
      <div className="padded stack">
        <Problem error={save.error} />
        <div className="row end">
          {Object.keys(edits).length > 0 && <Button onPress={discard}>Discard</Button>}
          <Button look="primary" isBusy={save.isPending}>
            Save
          </Button>
        </div>
      </div>
    </form>
  );
}
