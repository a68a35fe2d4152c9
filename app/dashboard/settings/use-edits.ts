import { useMutation } from "@tanstack/react-query";
import type { Overview } from "../../contract/types.js";
import { changeParams } from "../address.js";
import { cache } from "../api/cache.js";
import { ApiError, send } from "../api/client.js";
import { createStore } from "../parts/store.js";
import { notify } from "../parts/toasts.js";
import { type Draft, readDraft } from "./drafts.js";
import { type Key, SETTINGS } from "./keys.js";

export const scopeName = (scope: string) => (scope === "all" ? "All tasks" : scope);
export const scopeApi = (scope: string) => `/api/settings/${encodeURIComponent(scope)}`;

/** `problem` is why it was refused. It goes when the field is edited again. */
type Edit = { scope: string; key: Key; draft: Draft; problem?: string };

const scopesOf = (edits: Edit[]) => [...new Set(edits.map(({ scope }) => scope))];

/** They wait while another page is shown. Only leaving the dashboard loses them, so the browser asks first. */
const unsaved = createStore<Edit[]>([]);
addEventListener("beforeunload", (event) => unsaved.get().length > 0 && event.preventDefault());

export const useHasUnsavedSettings = () => unsaved.useValue().length > 0;

export type Edits = ReturnType<typeof useEdits>;

/** The unsaved edits of every scope. Only they are sent, so saving keeps what someone else has changed meanwhile. */
export function useEdits(overview: Overview | undefined) {
  const edits = unsaved.useValue();
  const read = ({ key, draft }: Edit) => readDraft(SETTINGS[key].control, draft, overview?.ranges[key]);

  /** Puts each problem beside its field, and goes to the first. False if there is none. */
  function showProblems(among: Edit[], problemOf: (edit: Edit) => string | undefined): boolean {
    const first = among.find(problemOf);
    if (!first) return false;
    unsaved.change((all) => all.map((edit) => (among.includes(edit) ? { ...edit, problem: problemOf(edit) } : edit)));
    changeParams({ scope: first.scope }, { replace: true });
    requestAnimationFrame(() => document.getElementById(first.key)?.focus());
    return true;
  }

  async function saveScope(scope: string, sent: Edit[]): Promise<boolean> {
    try {
      await send("PATCH", scopeApi(scope), Object.fromEntries(sent.map((edit) => [edit.key, read(edit).value])));
    } catch (error) {
      const refused = error instanceof ApiError ? error : undefined;
      if (showProblems(sent, ({ key }) => (key === refused?.field ? refused.message : undefined))) return false;
      throw error;
    }
    await cache.invalidateQueries({ queryKey: ["settings"] });
    // What has been typed since is still to be saved.
    unsaved.change((all) => all.filter((edit) => !sent.includes(edit)));
    return true;
  }

  const save = useMutation({
    meta: { showsOwnError: true },
    mutationFn: async () => {
      if (edits.length === 0) return void notify({ text: "There are no changes to save." });
      if (showProblems(edits, (edit) => read(edit).problem)) return;
      for (const scope of scopesOf(edits)) {
        if (
          !(await saveScope(
            scope,
            edits.filter((edit) => edit.scope === scope),
          ))
        )
          return;
      }
      notify({ text: `Saved the settings of ${new Intl.ListFormat("en").format(scopesOf(edits).map(scopeName))}.` });
    },
  });

  return {
    save,
    scopes: scopesOf(edits),
    find: (scope: string, key: Key) => edits.find((edit) => edit.scope === scope && edit.key === key),
    change: (edit: Edit) =>
      unsaved.change((all) => [...all.filter(({ scope, key }) => scope !== edit.scope || key !== edit.key), edit]),
    discard(scope: string) {
      unsaved.change((all) => all.filter((edit) => edit.scope !== scope));
      save.reset();
    },
  };
}
