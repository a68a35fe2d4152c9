import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import type { Overview } from "../../contract/types.js";
import { cache } from "../api/cache.js";
import { send } from "../api/client.js";
import { Button } from "../parts/button.js";
import { FormDialog, Problem } from "../parts/dialog.js";
import { describeValue, draftOf } from "./drafts.js";
import { KEYS, SETTINGS } from "./keys.js";
import { SettingControl } from "./setting-control.js";
import { type Edits, scopeApi, scopeName } from "./use-edits.js";

type Props = Overview["scopes"][number] & { known: Overview; edits: Edits };

export function ScopeForm({ scope, record, inForce, warnings, known, edits }: Props) {
  const [discarded, setDiscarded] = useState(0);
  const [isResetting, setResetting] = useState(false);
  const discard = () => {
    edits.discard(scope);
    setDiscarded(discarded + 1);
  };
  const reset = useMutation({
    meta: { showsOwnError: true },
    mutationFn: () => send("PUT", scopeApi(scope), {}),
    onSuccess: async () => {
      await cache.invalidateQueries({ queryKey: ["settings"] });
      discard();
      setResetting(false);
    },
  });
  const others = edits.scopes.filter((other) => other !== scope);

  return (
    <>
      <form
        className="panel divided"
        aria-label={scopeName(scope)}
        onSubmit={(event) => {
          event.preventDefault();
          edits.save.mutate();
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
          const { draft = draftOf(control, record[key]), problem } = edits.find(scope, key) ?? {};
          const problemId = problem && `${key}-problem`;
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
                {...{ control, known, draft, problemId }}
                onChange={(draft) => edits.change({ scope, key, draft })}
              />
              <p className="in-force">
                <span>{value === undefined ? unset : describeValue(control, value)}</span>
                <span className="pill" data-tone={source === "code" ? "plain" : "busy"}>
                  {source}
                </span>
              </p>
              {problem && (
                <p id={problemId} role="alert" className="refusal">
                  {problem}
                </p>
              )}
            </div>
          );
        })}
        <div className="padded stack">
          <Problem error={edits.save.error} />
          {others.length > 0 && (
            <p className="faint">Save also saves your changes to {others.map(scopeName).join(", ")}.</p>
          )}
          <div className="row end">
            {(Object.keys(record).length > 0 || warnings.length > 0) && (
              <Button look="quiet" onPress={() => setResetting(true)}>
                Reset…
              </Button>
            )}
            {edits.scopes.includes(scope) && <Button onPress={discard}>Discard</Button>}
            <Button look="primary" isBusy={edits.save.isPending}>
              Save
            </Button>
          </div>
        </div>
      </form>
      {isResetting && (
        <FormDialog
          title={`Reset ${scopeName(scope)}?`}
          action="Reset"
          state={reset}
          onSubmit={() => reset.mutate()}
          onClose={() => setResetting(false)}
        >
          <p>
            Everything that is set here is removed{record.paused && ", the pause too"}.{" "}
            {scope === "all"
              ? "What is set for a single task stays."
              : "The values for all tasks, or the code's, apply again."}
          </p>
        </FormDialog>
      )}
    </>
  );
}
