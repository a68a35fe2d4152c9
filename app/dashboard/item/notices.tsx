import { useMutation } from "@tanstack/react-query";
import { CircleAlert, RotateCw, Trash2, TriangleAlert } from "lucide-react";
import type { ItemView, StepView } from "../../items/schemas.js";
import { send } from "../api/client.js";
import { itemApi, useItemChange } from "../api/item-changes.js";
import { requeue } from "../failures/requeue.js";
import { PutBackButton } from "../library/trash.js";
import { Button } from "../parts/button.js";
import { Activity, RetryButton } from "../parts/item-parts.js";
import { describeReason } from "../words/reasons.js";
import { fullDate } from "../words/time.js";

/** What is happening to the item, what failed it, and what failed without changing its status. */
export function Notices({ item }: { item: ItemView }) {
  const { failure, activity } = item;
  const wording = failure && describeReason(failure.reason);
  const setbacks = item.steps.filter((step) => step.background && step.failure && !step.parentId && !step.replaced);
  return (
    <>
      {item.trashedUntil && (
        <div className="notice" data-tone="wary">
          <div className="state">
            <Trash2 />
            <strong>In the trash</strong>
            <p>It will be deleted on {fullDate(item.trashedUntil)}.</p>
          </div>
          <PutBackButton id={item.id} look="primary" />
        </div>
      )}
      {failure && wording && (
        <div className="notice" data-tone="bad">
          <div className="state">
            <CircleAlert />
            <strong>{wording.headline}</strong>
            <p>{failure.message}</p>
            <p className="faint">{wording.advice}</p>
          </div>
          <div className="row">
            {item.canKeepAnyway && <KeepButton id={item.id} />}
            <RetryButton id={item.id} look="primary" />
          </div>
        </div>
      )}
      {activity && (
        <div className="notice" data-tone="busy">
          <Activity card={item} />
          {activity.background && <span className="pill">Reprocessing</span>}
        </div>
      )}
      {item.warning && (
        <div className="notice" data-tone="wary">
          <div className="state">
            <TriangleAlert />
            <strong>Part of it is missing</strong>
            <p>{item.warning}</p>
          </div>
        </div>
      )}
      {setbacks.map((step) => (
        <Setback key={step.id} item={item} step={step} />
      ))}
    </>
  );
}

function KeepButton({ id }: { id: string }) {
  const keep = useItemChange(id, () => send("POST", `${itemApi(id)}/keep`));
  return (
    <Button isBusy={keep.isPending} onPress={keep.mutate}>
      Keep it anyway
    </Button>
  );
}

/** By the task that the work began with. */
const WORK = new Map([
  ["analyze-media-cover", "Making the cover"],
  ["store-pictures", "Storing the pictures"],
  ["restore-version", "Restoring the version"],
  ["read-page", "Reading the page"],
  ["analyze-document", "Reading the file"],
  ["analyze-image", "Reading the file"],
]);

function firstOf(step: StepView, steps: StepView[]): StepView {
  const earlier = steps.find(({ id }) => id === step.predecessorId);
  return earlier ? firstOf(earlier, steps) : step;
}

function Setback({ item, step }: { item: ItemView; step: StepView }) {
  const { role, task, failure } = step;
  const retry = useMutation({ mutationFn: () => requeue({ itemIds: [item.id], task }) });
  const what = WORK.get(firstOf(step, item.steps).task) ?? (role === "reprocess" ? "Reprocessing" : task);
  return (
    <div className="notice" data-tone="wary">
      <div className="state">
        <TriangleAlert />
        <strong>{what} failed</strong>
        <p>{failure?.message}</p>
        <p className="faint">The item is as it was.</p>
      </div>
      <div className="row">
        {role === "reprocess" && item.canKeepAnyway && <KeepButton id={item.id} />}
        <Button icon={RotateCw} isBusy={retry.isPending} onPress={retry.mutate}>
          Try again
        </Button>
      </div>
    </div>
  );
}
