import "./history.css";
import { useEffect, useMemo } from "react";
import type { ItemView } from "../../contract/items.js";
import type { ItemEvent } from "../../contract/types.js";
import { useParams } from "../address.js";
import { get } from "../api/client.js";
import { itemApi } from "../api/item-changes.js";
import { useLive } from "../api/live.js";
import { AT_REST_MS } from "../item/use-item.js";
import { Disclosure } from "../parts/disclosure.js";
import { Fields } from "../parts/fields.js";
import { Pending } from "../parts/states.js";
import { Step } from "./step.js";
import { treeOf } from "./tree.js";

export function History({ item }: { item: ItemView }) {
  const { steps, text: _, ...fields } = item;
  const query = useLive(
    ["events", item.id],
    (signal) => get<{ events: ItemEvent[] }>(`${itemApi(item.id)}/events`, signal),
    { everyMs: AT_REST_MS },
  );
  const { data, refetch } = query;
  // A change in the steps means that there are new events.
  useEffect(() => void refetch({ cancelRefetch: true }), [steps]);
  const roots = useMemo(() => treeOf(steps, data?.events ?? []), [steps, data]);
  const sought = useParams().step;

  if (!data) return <Pending query={query} />;
  return (
    <section className="panel padded">
      <h2 className="unseen">Steps</h2>
      {roots.length === 0 && (
        <p className="faint">This item's steps are past the retention period, and were removed.</p>
      )}
      <ol className="steps">
        {roots.map((node) => (
          <Step key={node.step.id} node={node} sought={sought} />
        ))}
      </ol>
      <Disclosure summary="All fields of the item">
        <Fields of={fields} />
      </Disclosure>
    </section>
  );
}
