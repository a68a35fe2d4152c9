import "./item.css";
import { FileQuestionMark } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { ItemView } from "../../contract/items.js";
import { changeParams, useItemSegment, useParams } from "../address.js";
import { hasStatus } from "../api/client.js";
import { History } from "../history/history.js";
import { Choices } from "../parts/choices.js";
import { Empty, Pending, useLastError, useTitle } from "../parts/states.js";
import { titleOf } from "../words/naming.js";
import { Actions } from "./actions.js";
import { Details } from "./details.js";
import { Heading } from "./heading.js";
import { Notices } from "./notices.js";
import { PdfView } from "./pdf/pdf-view.js";
import { Reader } from "./reader.js";
import { useItem } from "./use-item.js";
import { Versions } from "./versions.js";

export function ItemPage() {
  const query = useItem(useItemSegment());
  if (hasStatus(useLastError(query), 404)) {
    return (
      <Empty icon={FileQuestionMark} title="There is no such item" level={1}>
        <p>It may have been deleted.</p>
        <Link href="/" className="button">
          Go to the library
        </Link>
      </Empty>
    );
  }
  return query.data ? <Item key={query.data.id} item={query.data} /> : <Pending query={query} />;
}

const RECORDS = [
  { value: "versions", name: "Versions", View: Versions },
  { value: "history", name: "History", View: History },
] as const;
const VIEWS = [{ value: "content", name: "Content", View: Reader }, ...RECORDS] as const;
const PDF_VIEWS = [
  { value: "content", name: "Pages", View: PdfView },
  { value: "text", name: "Text", View: Reader },
  ...RECORDS,
] as const;

function Item({ item }: { item: ItemView }) {
  useTitle(titleOf(item));
  const params = useParams();
  // Chosen once, so that the page does not change under someone who is watching the steps.
  const [firstView] = useState(item.status === "completed" ? "content" : "history");
  const view = !item.hasContent || params.step ? "history" : (params.view ?? firstView);
  const views = item.originalType === "application/pdf" ? PDF_VIEWS : VIEWS;
  const { value: chosen, View } = views.find(({ value }) => value === view) ?? views[0];

  return (
    <article className="page item">
      <Heading item={item} />
      <div className="item-columns">
        <div className="stack">
          <Notices item={item} />
          {item.hasContent && (
            <Choices
              label="View"
              chosen={chosen}
              onChoose={(view) => changeParams({ view, step: null }, { replace: true })}
              options={views}
            />
          )}
          <View item={item} />
        </div>
        <div className="stack">
          <Details item={item} />
          <Actions item={item} />
        </div>
      </div>
    </article>
  );
}
