import { TextAlignStart } from "lucide-react";
import { useMemo } from "react";
import type { ItemView } from "../../items/schemas.js";
import { useFirst } from "../parts/disclosure.js";
import { Empty } from "../parts/states.js";

/** A book's worth of paragraphs at once would freeze the page. */
const PARAGRAPHS_AT_FIRST = 400;

export function Reader({ item }: { item: ItemView }) {
  const { text, note, summary, coverUrl } = item;
  const all = useMemo(() => text?.split(/\n{2,}/).filter(Boolean) ?? [], [text]);
  const [paragraphs, more] = useFirst(all, PARAGRAPHS_AT_FIRST);
  const picture = item.kind === "image" && coverUrl;

  return (
    <div className="panel reader">
      {picture && <img src={picture} alt="The saved original" />}
      {note && <Aside title="Your note" text={note} />}
      {/* A short text is its own summary. */}
      {summary && summary.length * 3 < (text?.length ?? 0) && <Aside title="Summary" text={summary} />}
      {paragraphs.length > 0 && (
        <div className="prose" lang={item.language ?? undefined}>
          {paragraphs.map((paragraph, index) => (
            <p key={index} dir="auto">
              {paragraph}
            </p>
          ))}
        </div>
      )}
      {more}
      {paragraphs.length === 0 && !picture && (
        <Empty icon={TextAlignStart} title={item.status === "completed" ? "No text was found" : "No text yet"}>
          <p>{item.description ?? "The item can be found by its title, link and tags."}</p>
        </Empty>
      )}
    </div>
  );
}

function Aside({ title, text }: { title: string; text: string }) {
  return (
    <section className="reader-aside">
      <h2 className="eyebrow">{title}</h2>
      <p dir="auto">{text}</p>
    </section>
  );
}
