import { ZoomIn, ZoomOut } from "lucide-react";
import { useCallback, useEffect, useEffectEvent, useRef, useState } from "react";
import type { ItemView } from "../../../contract/items.js";
import { changeParams, useParams } from "../../address.js";
import { useShortcuts } from "../../shell/shortcuts.js";
import { number } from "../../words/numbers.js";
import { Tool, useHits, useTyped } from "../hits.js";
import { positionIn } from "../position.js";
import type { PdfThread } from "./pdf-thread.js";
import { Quoted, Sheet } from "./sheet.js";
import { usePageHits } from "./use-page-hits.js";
import { useScroller } from "./use-scroller.js";

/** Of the width that fits. */
const ZOOMS = [0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4];
/** Browsers refuse to change the address many times a second. */
const ADDRESS_DELAY_MS = 500;

type Props = { item: ItemView; thread: PdfThread; shapes: number[] };

/** An open PDF and its tools. Only the pages in and near the view exist. */
export function Pages({ item, thread, shapes }: Props) {
  const givenPage = Number.parseInt(useParams().page ?? "", 10) || 0;
  const [zoom, setZoom] = useState(1);
  const [firstPage] = useState(() => (givenPage ? givenPage - 1 : (positionIn(item, "pages").recall() ?? 0)));
  const { props, size, sheets, page, goTo } = useScroller(shapes, zoom, firstPage);
  const zoomBy = (steps: number) => setZoom(ZOOMS[ZOOMS.indexOf(zoom) + steps] ?? zoom);
  const [zoomIn, zoomOut] = [() => zoomBy(1), () => zoomBy(-1)];
  // Wider pages need these keys to scroll.
  const turning = zoom <= 1 && { ArrowLeft: () => goTo(page - 1), ArrowRight: () => goTo(page + 1) };
  useShortcuts({ "+": zoomIn, "=": zoomIn, "-": zoomOut, ...turning });

  useEffect(() => {
    positionIn(item, "pages").keep(page);
    const remember = () => changeParams({ page: page > 0 ? String(page + 1) : null }, { replace: true });
    const timer = setTimeout(remember, ADDRESS_DELAY_MS);
    return () => clearTimeout(timer);
  }, [page]);

  const typed = useTyped();
  const { hits, byPage, found } = usePageHits(item, thread, shapes.length);
  const { current, moves, finder } = useHits(found);
  const hit = hits[current];

  // After a reload the address has both a query and a page, and the page is where the reader was.
  const reloaded = useRef({ typed, page: givenPage });
  const [isSeeking, setSeeking] = useState(false);
  const onArrive = useCallback(() => setSeeking(false), []);
  const seek = useEffectEvent(() => {
    const { current: was } = reloaded;
    if (!hit?.page || (moves === 0 && typed === was.typed && was.page > 0 && was.page !== hit.page)) return;
    was.page = 0;
    // Its sheet goes the rest of the way, once it knows where its words are.
    if (!sheets.some(({ index }) => index + 1 === hit.page)) goTo(hit.page - 1);
    setSeeking(true);
  });
  const isReady = found !== undefined && size.width > 0;
  useEffect(() => {
    if (isReady) seek();
  }, [isReady, typed, moves, hit?.page]);

  return (
    <section className="panel pdf" aria-label="PDF">
      <div className="pdf-tools">
        <PageNumber page={page + 1} count={shapes.length} onChoose={(chosen) => goTo(chosen - 1)} />
        <div className="pdf-zoom">
          <Tool label="Zoom out" shortcut="-" onPress={zoomOut}>
            <ZoomOut />
          </Tool>
          <button type="button" className="button quiet" title="Fit the width" onClick={() => setZoom(1)}>
            {zoom * 100}%
          </button>
          <Tool label="Zoom in" shortcut="+" onPress={zoomIn}>
            <ZoomIn />
          </Tool>
        </div>
        {finder}
      </div>
      {hit?.page === null && (
        <p className="pdf-unplaced">
          <Quoted passage={hit} /> <span className="faint">Its page is not known. “Read again” finds it.</span>
        </p>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: So that a keyboard can scroll it. */}
      <section className="pdf-pages" aria-label="Pages" tabIndex={0} {...props}>
        <div style={size}>
          {sheets.map((sheet) => {
            const hasHit = hit?.page === sheet.index + 1;
            return (
              <Sheet
                key={sheet.index}
                {...sheet}
                thread={thread}
                passages={byPage.get(sheet.index + 1)}
                current={hasHit ? hit : undefined}
                onArrive={hasHit && isSeeking ? onArrive : undefined}
                onFollow={goTo}
              />
            );
          })}
        </div>
      </section>
    </section>
  );
}

function PageNumber({ page, count, onChoose }: { page: number; count: number; onChoose: (page: number) => void }) {
  const [typed, setTyped] = useState<string>();
  const choose = () => {
    if (Number(typed) > 0) onChoose(Math.round(Number(typed)));
    setTyped(undefined);
  };
  return (
    <label className="pdf-page faint">
      <input
        aria-label="Page"
        inputMode="numeric"
        value={typed ?? page}
        onFocus={({ target }) => target.select()}
        onChange={({ target }) => setTyped(target.value)}
        onKeyDown={({ key }) => key === "Enter" && choose()}
        onBlur={choose}
      />
      of {number(count)}
    </label>
  );
}
