import "./reader.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { TextAlignStart } from "lucide-react";
import { type ReactNode, type RefObject, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import type { ItemView, ReaderView } from "../../contract/items.js";
import { withParams } from "../address.js";
import { get } from "../api/client.js";
import { itemApi } from "../api/item-changes.js";
import { Button } from "../parts/button.js";
import { useFirst } from "../parts/disclosure.js";
import { Empty, Pending } from "../parts/states.js";
import { counted, number } from "../words/numbers.js";
import { isWorthShowing } from "../words/summary.js";
import { Marked, revisionOf, useHits, useMatches, useTyped } from "./hits.js";
import { positionIn, usePosition } from "./position.js";

type Props = { item: ItemView };

export function Reader({ item }: Props) {
  const { text, note, summary } = item;
  const picture = item.kind === "image" && !item.hasLayout && item.foundCoverUrl;

  return (
    <div className="panel reader">
      {picture && <img src={picture} alt="The saved original" />}
      {note && <Aside title="Your note" text={note} />}
      {summary && isWorthShowing(summary, text ?? "") && <Aside title="Summary" text={summary} />}
      {item.hasLayout ? <Article item={item} /> : text && <Paragraphs item={item} text={text} />}
      {!item.hasLayout && !text && !picture && (
        <Empty icon={TextAlignStart} title={item.status === "completed" ? "No text was found" : "No text yet"}>
          <p>{item.description ?? "The item can be found by its title, link and tags."}</p>
        </Empty>
      )}
    </div>
  );
}

function Article({ item }: Props) {
  const q = useTyped();
  const query = useQuery({
    queryKey: ["reader", ...revisionOf(item), q],
    queryFn: async ({ signal }) => ({
      q,
      ...(await get<ReaderView>(withParams(`${itemApi(item.id)}/reader`, { q }), signal)),
    }),
    placeholderData: keepPreviousData,
  });
  const { html, missingPictures = 0, marked } = query.data ?? {};
  const { current, moves, finder } = useHits(marked);
  // A new object would have React write the article again at every poll, and lose the reader's selection.
  const markup = useMemo(() => ({ __html: html ?? "" }), [html]);
  const prose = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!html) return;
    // So that a keyboard can scroll those that are wider than the column.
    for (const block of prose.current?.querySelectorAll<HTMLElement>("pre, table") ?? []) block.tabIndex = 0;
  }, [html]);
  useLayoutEffect(() => {
    if (!html) return;
    for (const mark of prose.current?.querySelectorAll<HTMLElement>("[data-match]") ?? []) {
      mark.ariaCurrent = mark.dataset.match === String(current) ? "true" : null;
    }
  }, [html, current]);
  usePosition(item, prose, { isShown: html !== undefined, hasHit: Boolean(marked?.count) });
  useScrollToHit(prose, marked && query.data?.q === q, moves);

  if (html === undefined) return <Pending query={query} />;
  const isStoring = item.steps.some(({ task, closedAt }) => task === "store-pictures" && !closedAt);
  return (
    <>
      <FinderBar>{finder}</FinderBar>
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

/** A book's worth of paragraphs at once would freeze the page. */
const PARAGRAPHS_AT_FIRST = 400;

function Paragraphs({ item, text }: Props & { text: string }) {
  const all = useMemo(() => paragraphsIn(text), [text]);
  const { matches, found } = useMatches(item);
  const { current, moves, finder } = useHits(found);
  const marks = matches.map((match, index) => ({ ...match, isCurrent: index === current }));
  const prose = useRef<HTMLDivElement>(null);
  useScrollToHit(prose, found, moves);

  // For a hit or a remembered position that is far down, the text begins shortly before it.
  const hit = matches[current];
  const [left] = useState(() => Math.min(Math.floor(positionIn(item, "text").recall() ?? 0), all.length));
  const wanted = hit ? all.findLastIndex(({ start }) => start <= hit.start) : left;
  const [earlier, setEarlier] = useState({ wanted, count: 0 });
  const added = earlier.wanted === wanted ? earlier.count : 0;
  const near = wanted < PARAGRAPHS_AT_FIRST ? 0 : wanted - PARAGRAPHS_AT_FIRST / 2;
  const from = Math.max(0, near - added);
  const [later, more] = useFirst(all.slice(near), PARAGRAPHS_AT_FIRST);
  usePosition(item, prose, { hasHit: hit !== undefined, skipped: from });

  return (
    <>
      <FinderBar>{finder}</FinderBar>
      {from > 0 && (
        <Button look="small more" onPress={() => setEarlier({ wanted, count: added * 3 + PARAGRAPHS_AT_FIRST })}>
          Show earlier ({number(from)} left)
        </Button>
      )}
      <div ref={prose} className="prose plain" lang={item.language ?? undefined}>
        {[...all.slice(from, near), ...later].map((paragraph) => (
          <p key={paragraph.start} dir="auto">
            <Marked {...paragraph} marks={marks} />
          </p>
        ))}
      </div>
      {more}
    </>
  );
}

function paragraphsIn(whole: string): { text: string; start: number }[] {
  let end = 0;
  return whole
    .split(/\n{2,}/)
    .filter(Boolean)
    .map((text) => {
      const start = whole.indexOf(text, end);
      end = start + text.length;
      return { text, start };
    });
}

/** There from the first query on, so that it does not go from under someone who clears it to type another. */
function FinderBar({ children }: { children: ReactNode }) {
  const [isShown, setShown] = useState(false);
  if (useTyped() && !isShown) setShown(true);
  return isShown && <div className="finder-bar">{children}</div>;
}

function useScrollToHit(within: RefObject<HTMLElement | null>, found: unknown, moves: number): void {
  const [typed, isReady] = [useTyped(), Boolean(found)];
  useEffect(() => {
    if (isReady) within.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
  }, [isReady, typed, moves]);
}

export function Aside({ title, text }: { title: string; text: string }) {
  return (
    <section className="reader-aside">
      <h2 className="eyebrow">{title}</h2>
      <p dir="auto">{text}</p>
    </section>
  );
}
