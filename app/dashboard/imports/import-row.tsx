import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { hideUrlPasswords } from "../../../db/text.js";
import type { ImportSummary, ImportView, Remark } from "../../imports/schemas.js";
import { get, send } from "../api/client.js";
import { Ago } from "../parts/ago.js";
import { Button } from "../parts/button.js";
import { FormDialog } from "../parts/dialog.js";
import { Disclosure, useFirst } from "../parts/disclosure.js";
import { Pending } from "../parts/states.js";
import { counted, number } from "../words/numbers.js";
import { inWords } from "../words/reasons.js";

type Props = { summary: ImportSummary };

const TONES = { adding: "busy", processing: "busy", finished: "good", cancelling: "plain", cancelled: "plain" };

export function ImportRow({ summary }: Props) {
  const { fileName, state, read, added, duplicates, rejectedCount, waiting } = summary;
  const isUnderWay = state === "adding" || state === "processing";
  const outcomes = [
    `${number(added)} added`,
    duplicates > 0 && `${number(duplicates)} already saved`,
    rejectedCount > 0 && `${number(rejectedCount)} rejected`,
    waiting > 0 && `${number(waiting)} ${isUnderWay ? "to go" : "left out"}`,
  ];

  return (
    <li className="padded import">
      <div className="import-heading">
        <h3 className="clipped">{fileName ?? "A file with no name"}</h3>
        <span className="pill" data-tone={TONES[state]}>
          {inWords(state)}
        </span>
        <Ago time={summary.createdAt} />
        {isUnderWay && <Cancel summary={summary} />}
      </div>
      <Progress summary={summary} />
      <Disclosure summary={`${counted(read, "row")}: ${outcomes.filter(Boolean).join(", ")}`}>
        <Remarks summary={summary} />
      </Disclosure>
    </li>
  );
}

function Progress({ summary: { items, waiting } }: Props) {
  const total = items.completed + items.failed + items.processing + waiting;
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
          <span key={status} data-series={status}>
            {number(items[status])} {status}
          </span>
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

function Remarks({ summary: { id, rejectedCount } }: Props) {
  const query = useQuery({
    queryKey: ["import", id, rejectedCount],
    queryFn: ({ signal }) => get<ImportView>(`/api/imports/${id}`, signal),
  });
  if (!query.data) return <Pending query={query} />;
  const { rejected, warnings } = query.data;
  return (
    <>
      {rejected.length === 0 && <p className="faint remarks">No row was rejected.</p>}
      <RemarkTable heading="Why it was rejected" remarks={rejected} />
      <RemarkTable heading="What it was taken without" remarks={warnings} />
    </>
  );
}

function RemarkTable({ heading, remarks }: { heading: string; remarks: Remark[] }) {
  const [shown, more] = useFirst(remarks, 20);
  if (remarks.length === 0) return null;
  return (
    <>
      <table className="remarks">
        <thead>
          <tr className="eyebrow">
            <th>Row</th>
            <th>{heading}</th>
          </tr>
        </thead>
        <tbody>
          {shown.map(({ row, why }) => (
            <tr key={`${row} ${why}`}>
              <td>{number(row)}</td>
              <td>{hideUrlPasswords(why)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}
