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

export type Edits = Partial<Record<Key, unknown>>;

type Props = Overview["scopes"][number] & {
  known: Overview;
  /** Only the edits are held, so that saving keeps what someone else has changed in the meantime. */
  edits: Edits;
  onEdit: (change: (edits: Edits) => Edits) => void;
};

export function ScopeForm({ scope, record, inForce, known, edits, onEdit }: Props) {
  const [discarded, setDiscarded] = useState(0);
  const values = { ...record, ...edits };
  const save = useMutation({
    meta: { showsOwnError: true },
    mutationFn: (sent: Edits) => send("PUT", `/api/settings/${encodeURIComponent(scope)}`, { ...record, ...sent }),
    onSuccess: async (_reply, sent) => {
      await cache.invalidateQueries({ queryKey: ["settings"] });
      // What has been typed since is still to be saved.
      onEdit((latest) => (latest === sent ? {} : latest));
      notify({ text: "The settings were saved." });
    },
  });
  const discard = () => {
    onEdit(() => ({}));
    setDiscarded(discarded + 1);
    save.reset();
  };

  return (
    <form
      className="panel divided"
      aria-label={scopeName(scope)}
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate(edits);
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
              key={discarded}
              id={key}
              control={control}
              known={known}
              value={values[key]}
              onChange={(value) => onEdit((latest) => ({ ...latest, [key]: value }))}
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
