import { useQuery } from "@tanstack/react-query";
import type { ImportSummary, ImportView, Remark } from "../../contract/imports.js";
import { hideUrlPasswords } from "../../contract/rules.js";
import { get } from "../api/client.js";
import { useFirst } from "../parts/disclosure.js";
import { Pending } from "../parts/states.js";
import { number } from "../words/numbers.js";

/** What happened to each row that was not simply added. */
export function Remarks({ summary: { id, waiting, encoding } }: { summary: ImportSummary }) {
  const query = useQuery({
    // Merged rows become known as they are added, so they are read again once all have been.
    queryKey: ["import", id, waiting === 0],
    queryFn: ({ signal }) => get<ImportView>(`/api/imports/${id}`, signal),
  });
  if (!query.data) return <Pending query={query} />;
  const { rejected, warnings, merged } = query.data;
  return (
    <>
      <p className="faint remarks">
        {encoding?.startsWith("utf-") && `Read as ${encoding.toUpperCase()}. `}
        {rejected.length === 0 && "No row was rejected."}
      </p>
      <RemarkTable heading="Why it was rejected" remarks={rejected} />
      <RemarkTable heading="Warning" remarks={warnings} />
      <RemarkTable heading="Merged into one item" remarks={merged} />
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
          {shown.map(({ row, file, why }) => (
            <tr key={`${file} ${row} ${why}`}>
              <td>{row > 0 ? number(row) : "File"}</td>
              <td>
                {file && <span className="faint">{file}: </span>}
                {hideUrlPasswords(why)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}
