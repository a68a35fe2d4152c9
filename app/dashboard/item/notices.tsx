import { useMutation } from "@tanstack/react-query";
import { Bookmark, CircleAlert, RotateCw, Trash2, TriangleAlert } from "lucide-react";
import { Link } from "wouter";
import type { ItemView, StepView } from "../../contract/items.js";
import { asksForPassword } from "../../contract/rules.js";
import { withParams } from "../address.js";
import { send } from "../api/client.js";
import { itemApi, useClaim, useItemChange } from "../api/item-changes.js";
import { dismiss, requeue } from "../failures/requeue.js";
import { PutBackButton } from "../library/trash.js";
import { Button } from "../parts/button.js";
import { Activity, RetryButton } from "../parts/item-parts.js";
import { IfMayChange, IfOperator } from "../parts/rights.js";
import { adviseOn } from "../words/reasons.js";
import { fullDate } from "../words/time.js";
import { DismissButton, RemedyButton, usePageDrop, WaybackLink } from "./remedies.js";

/** What is happening to the item, what failed it, and what failed without changing its status. */
export function Notices({ item }: { item: ItemView }) {
  const { failure, activity } = item;
  const standing = item.steps.filter((step) => step.background && step.failure && !step.parentId && !step.replaced);
  const setbacks = standing.filter(({ dismissed }) => !dismissed);
  return (
    <>
      {item.trashedUntil && (
        <div className="notice" data-tone="wary">
          <div className="state">
            <Trash2 />
            <strong>In the trash</strong>
            <p>It will be deleted on {fullDate(item.trashedUntil)}.</p>
          </div>
          <IfMayChange>
            <PutBackButton id={item.id} look="primary" />
          </IfMayChange>
        </div>
      )}
      {failure && <Failure item={item} failure={failure} />}
      {activity && (
        <div className="notice" data-tone="busy">
          <Activity card={item} />
          <IfMayChange>{activity.background && <CancelButton id={item.id} />}</IfMayChange>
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
      {/* While its own failure stands, that notice tells of it, or the user has dismissed it. */}
      {item.waitingFile && !standing.some(({ role }) => role === "reprocess") && <WaitingFile item={item} />}
    </>
  );
}

function Failure({ item, failure }: { item: ItemView; failure: NonNullable<ItemView["failure"]> }) {
  const { headline, advice, remedy } = adviseOn(failure, item);
  // A child comes after its parent, which only bears its failure.
  const slow = item.steps.findLast((step) => step.failure?.reason === "timed_out" && !step.background);
  const dropTarget = usePageDrop(item);
  return (
    <div className="notice" data-tone={item.dismissed ? "plain" : "bad"} {...dropTarget}>
      <div className="state">
        {item.dismissed ? <Bookmark /> : <CircleAlert />}
        <strong>{item.dismissed ? `Dismissed: ${headline}` : headline}</strong>
        <p>{failure.message}</p>
        <p className="faint">{advice}</p>
        <IfMayChange>
          <div className="row remedies">
            {remedy && <RemedyButton card={item} remedy={remedy} look="primary" />}
            <RetryButton id={item.id} look={remedy ? "" : "primary"} />
            {item.canKeepAnyway && <KeepButton id={item.id} />}
            {remedy === "link" && <WaybackLink card={item} />}
            {failure.reason === "timed_out" && (
              <IfOperator>
                <Link href={withParams("/settings", { scope: slow?.task })} className="button">
                  Open Settings
                </Link>
              </IfOperator>
            )}
            {!item.dismissed && <DismissButton id={item.id} look="quiet" />}
          </div>
        </IfMayChange>
      </div>
    </div>
  );
}

function CancelButton({ id }: { id: string }) {
  const cancel = useClaim(id, "cancel");
  return (
    <Button isBusy={cancel.isPending} onPress={cancel.mutate}>
      Cancel reprocessing
    </Button>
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

/** A replacement whose failure a later re-run has superseded. */
function WaitingFile({ item }: { item: ItemView }) {
  const discard = useClaim(item.id, "discard");
  const isLocked =
    item.waitingFile?.mediaType === "application/pdf" &&
    item.steps.some(({ failure }) => asksForPassword(failure?.message));
  return (
    <div className="notice" data-tone="wary">
      <div className="state">
        <TriangleAlert />
        <strong>Your replacement has not been read</strong>
        <p>{item.waitingFile?.name ?? "The file"} is kept until you discard it or give another.</p>
        <IfMayChange>
          <div className="row remedies">
            {isLocked && <RemedyButton card={item} remedy="password" look="" />}
            {item.canKeepAnyway && <KeepButton id={item.id} />}
            <Button look="quiet" isBusy={discard.isPending} onPress={discard.mutate}>
              Discard it
            </Button>
          </div>
        </IfMayChange>
      </div>
    </div>
  );
}

/** By the task that the work began with. */
const WORK = new Map([
  ["analyze-media-cover", "Making the cover"],
  ["store-pictures", "Storing the pictures"],
  ["restore-version", "Restoring the version"],
  ["read-page", "Reading the page"],
  ["read-file", "Reading the file"],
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
  const putAside = useMutation({ mutationFn: () => dismiss({ itemIds: [item.id], task }) });
  const isLocked = role === "reprocess" && asksForPassword(failure?.message);
  const what = WORK.get(firstOf(step, item.steps).task) ?? (role === "reprocess" ? "Reprocessing" : task);
  return (
    <div className="notice" data-tone="wary">
      <div className="state">
        <TriangleAlert />
        <strong>{what} failed</strong>
        <p>{failure?.message}</p>
        <p className="faint">The item is as it was.</p>
        <IfMayChange>
          <div className="row remedies">
            {isLocked ? (
              <RemedyButton card={item} remedy="password" look="" />
            ) : (
              <Button icon={RotateCw} isBusy={retry.isPending} onPress={retry.mutate}>
                Try again
              </Button>
            )}
            {role === "reprocess" && item.canKeepAnyway && <KeepButton id={item.id} />}
            <Button look="quiet" isBusy={putAside.isPending} onPress={putAside.mutate}>
              Dismiss
            </Button>
          </div>
        </IfMayChange>
      </div>
    </div>
  );
}
