import "./reader.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { TextAlignStart } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import type { ItemView, ReaderView } from "../../items/schemas.js";
import { get } from "../api/client.js";
import { itemApi } from "../api/item-changes.js";
import { useFirst } from "../parts/disclosure.js";
import { Empty, Pending } from "../parts/states.js";
import { counted } from "../words/numbers.js";

type Props = { item: ItemView };

/** A book's worth of paragraphs at once would freeze the page. */
const PARAGRAPHS_AT_FIRST = 400;

export function Reader({ item }: Props) {
  const { text, note, summary } = item;
  const picture = item.kind === "image" && !item.hasLayout && item.foundCoverUrl;

  return (
    <div className="panel reader">
      {picture && <img src={picture} alt="The saved original" />}
      {note && <Aside title="Your note" text={note} />}
      {/* A short text is its own summary. */}
      {summary && summary.length * 3 < (text?.length ?? 0) && <Aside title="Summary" text={summary} />}
      {item.hasLayout ? <Article item={item} /> : text && <Paragraphs text={text} language={item.language} />}
      {!item.hasLayout && !text && !picture && (
        <Empty icon={TextAlignStart} title={item.status === "completed" ? "No text was found" : "No text yet"}>
          <p>{item.description ?? "The item can be found by its title, link and tags."}</p>
        </Empty>
      )}
    </div>
  );
}

function Article({ item }: Props) {
  const query = useQuery({
    // The content and its pictures change only as a step ends.
    queryKey: ["reader", item.id, item.steps.filter(({ closedAt }) => closedAt).length],
    queryFn: ({ signal }) => get<ReaderView>(`${itemApi(item.id)}/reader`, signal),
    placeholderData: keepPreviousData,
  });
  const { html, missingPictures = 0 } = query.data ?? {};
  // A new object would have React write the article again at every poll, and lose the reader's selection.
  const markup = useMemo(() => ({ __html: html ?? "" }), [html]);
  const prose = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!html) return;
    // So that a keyboard can scroll those that are wider than the column.
    for (const block of prose.current?.querySelectorAll<HTMLElement>("pre, table") ?? []) block.tabIndex = 0;
  }, [html]);

  if (html === undefined) return <Pending query={query} />;
  const isStoring = item.steps.some(({ task, closedAt }) => task === "store-pictures" && !closedAt);
  return (
    <>
      <div
        ref={prose}
        className="prose"
        dir="auto"
        lang={item.language ?? undefined}
        // The server has sanitised it.
        dangerouslySetInnerHTML={markup}
      />
      {missingPictures > 0 && (
        <p className="faint">
          {isStoring ? "Still to be stored" : "Not stored, and so left out"}: {counted(missingPictures, "picture")}.
        </p>
      )}
    </>
  );
}

function Paragraphs({ text, language }: { text: string; language: string | null }) {
  const all = useMemo(() => text.split(/\n{2,}/).filter(Boolean), [text]);
  const [paragraphs, more] = useFirst(all, PARAGRAPHS_AT_FIRST);
  return (
    <>
      <div className="prose plain" lang={language ?? undefined}>
        {paragraphs.map((paragraph, index) => (
          <p key={index} dir="auto">
            {paragraph}
          </p>
        ))}
      </div>
      {more}
    </>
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
