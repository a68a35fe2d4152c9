import { useMutation } from "@tanstack/react-query";
import { CircleAlert, RotateCw, TriangleAlert } from "lucide-react";
import type { ItemView, StepView } from "../../items/schemas.js";
import { requeue } from "../failures/requeue.js";
import { Button } from "../parts/button.js";
import { Activity, RetryButton } from "../parts/item-parts.js";
import { describeReason } from "../words/reasons.js";

/** What is happening to the item, what failed it, and what failed without changing its status. */
export function Notices({ item }: { item: ItemView }) {
  const { failure, activity } = item;
  const wording = failure && describeReason(failure.reason);
  const setbacks = item.steps.filter((step) => step.background && step.failure && !step.parentId && !step.replaced);
  return (
    <>
      {failure && wording && (
        <div className="notice" data-tone="bad">
          <div className="state">
            <CircleAlert />
            <strong>{wording.headline}</strong>
            <p>{failure.message}</p>
            <p className="faint">{wording.advice}</p>
          </div>
          <RetryButton id={item.id} look="primary" />
        </div>
      )}
      {activity && (
        <div className="notice" data-tone="busy">
          <Activity card={item} />
          {activity.background && <span className="pill">Reprocessing</span>}
        </div>
      )}
      {setbacks.map((step) => (
        <Setback key={step.id} item={item} step={step} />
      ))}
    </>
  );
}

function Setback({ item, step: { role, task, failure } }: { item: ItemView; step: StepView }) {
  const retry = useMutation({ mutationFn: () => requeue({ itemIds: [item.id], task }) });
  const what = role === "reprocess" ? "Reprocessing" : task === "analyze-media-cover" ? "Making the cover" : task;
  return (
    <div className="notice" data-tone="wary">
      <div className="state">
        <TriangleAlert />
        <strong>{what} failed</strong>
        <p>{failure?.message} The item is as it was.</p>
      </div>
      <Button icon={RotateCw} isBusy={retry.isPending} onPress={retry.mutate}>
        Try again
      </Button>
    </div>
  );
}
