import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "wouter";
import type { ImportSummary } from "../../contract/imports.js";
import { withParams } from "../address.js";
import { send } from "../api/client.js";
import { Holds } from "../failures/holds.js";
import { Ago } from "../parts/ago.js";
import { Button } from "../parts/button.js";
import { FormDialog } from "../parts/dialog.js";
import { Disclosure } from "../parts/disclosure.js";
import { useMayChange, useOtherOwner } from "../parts/rights.js";
import { counted, number } from "../words/numbers.js";
import { inWords } from "../words/reasons.js";
import { EncodingChoice } from "./encoding-choice.js";
import { Remarks } from "./remarks.js";

type Props = { summary: ImportSummary };

const TONES = { adding: "busy", processing: "busy", finished: "good", cancelling: "plain", cancelled: "plain" };

/** Green is only for an import that left nothing out. */
function pillOf({ state, read, rejectedCount, warningCount, items }: ImportSummary): { tone: string; text: string } {
  if (rejectedCount === read) return { tone: "bad", text: "No links" };
  const hasFaults = state === "finished" && rejectedCount + warningCount + items.failed > 0;
  return { tone: hasFaults ? "wary" : TONES[state], text: inWords(state) };
}

export function ImportRow({ summary }: Props) {
  const { fileName, encoding, state, read, added, removed, duplicates, rejectedCount, warningCount, waiting } = summary;
  const isUnderWay = state === "adding" || state === "processing";
  const mayChange = useMayChange();
  const otherOwner = useOtherOwner(summary.owner);
  const pill = pillOf(summary);
  const outcomes = [
    removed > 0 ? `${number(added - removed)} kept, ${number(removed)} removed` : `${number(added)} added`,
    duplicates > 0 && `${number(duplicates)} already saved`,
    rejectedCount > 0 && `${number(rejectedCount)} rejected`,
    waiting > 0 && `${number(waiting)} ${isUnderWay ? "to go" : "left out"}`,
    warningCount > 0 && counted(warningCount, "warning"),
  ];

  return (
    <li className="padded import">
      <div className="import-heading">
        <h3 className="clipped">{fileName ?? "A file with no name"}</h3>
        <span className="pill" data-tone={pill.tone}>
          {pill.text}
        </span>
        {otherOwner && <span className="clipped faint">for {otherOwner}</span>}
        <Ago time={summary.createdAt} />
        {isUnderWay && mayChange && <Cancel summary={summary} />}
      </div>
      <Progress summary={summary} />
      <Holds only={summary.waitsFor} />
      <Disclosure summary={`${counted(read, "row")}: ${outcomes.filter(Boolean).join(", ")}`}>
        <Remarks summary={summary} />
      </Disclosure>
      {/* The file would be imported again as the caller's own. */}
      {mayChange && !otherOwner && encoding && !encoding.startsWith("utf-") && <EncodingChoice readAs={encoding} />}
    </li>
  );
}

function Progress({ summary: { id, state, items, waiting, removed } }: Props) {
  // What a cancel removed stays as an empty part of the bar, since the import never got through it.
  const undone = waiting + (state.startsWith("cancel") ? removed : 0);
  const total = items.completed + items.failed + items.processing + undone;
  if (total === 0) return null;
  const series = (["completed", "failed", "processing"] as const).filter((status) => items[status] > 0);
  return (
    <>
      <div
        className="import-bar"
        role="progressbar"
        aria-label="Items finished"
        aria-valuemax={total}
        aria-valuenow={items.completed + items.failed}
      >
        {series.map((status) => (
          <span key={status} data-series={status} style={{ width: `${(100 * items[status]) / total}%` }} />
        ))}
      </div>
      <p className="legend">
        {series.map((status) => (
          <Link key={status} data-series={status} href={withParams("/", { import: id, status })}>
            {number(items[status])} {status}
          </Link>
        ))}
      </p>
    </>
  );
}

function Cancel({ summary: { id } }: Props) {
  const [isOpen, setOpen] = useState(false);
  const close = () => setOpen(false);
  const cancel = useMutation({
    mutationFn: () => send("POST", `/api/imports/${id}/cancel`),
    onSuccess: close,
    meta: { showsOwnError: true },
  });
  return (
    <>
      <Button look="small" onPress={() => setOpen(true)}>
        Cancel…
      </Button>
      {isOpen && (
        <FormDialog
          title="Cancel this import?"
          action="Cancel the import"
          isDestructive
          state={cancel}
          onSubmit={() => cancel.mutate()}
          onClose={close}
        >
          <p>No more rows are added, and the items that have not been processed yet are removed. The others stay.</p>
        </FormDialog>
      )}
    </>
  );
}
