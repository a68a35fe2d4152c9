import { type CSSProperties, memo, useEffect, useMemo, useRef, useState } from "react";
import { Marked } from "../hits.js";
import { type Passage, placeOnPage } from "./align.js";
import type { PdfThread } from "./pdf-thread.js";
import type { Box, Layer, Run } from "./read-layer.js";

/** Safari on a phone draws nothing on a larger canvas. */
const MAX_PIXELS = 16_000_000;

type Props = {
  thread: PdfThread;
  /** Counted from 0. */
  index: number;
  top: number;
  width: number;
  height: number;
  passages: Passage[] | undefined;
  /** The hit to show, if it is one of this page's. */
  current: Passage | undefined;
  /** Given while that hit is to be brought into view. */
  onArrive: (() => void) | undefined;
  onFollow: (index: number) => void;
};

/** One page: its picture, and over that its words, unseen. */
export const Sheet = memo(function Sheet(props: Props) {
  const { thread, index, top, width, height, passages, current, onArrive, onFollow } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [layer, setLayer] = useState<Layer>();
  const [hasFailed, setFailed] = useState(false);

  useEffect(() => {
    const leaving = new AbortController();
    const scale = Math.min(devicePixelRatio, Math.sqrt(MAX_PIXELS / (width * height)));
    const draw = async () => {
      const picture = await thread.call(
        "draw",
        [index, Math.ceil(width * scale), Math.ceil(height * scale)],
        leaving.signal,
      );
      if (!picture) return setFailed(true);
      if (!canvas.current) return;
      Object.assign(canvas.current, { width: picture.width, height: picture.height });
      canvas.current.getContext("2d")?.putImageData(picture, 0, 0);
    };
    draw().catch(() => setFailed(!leaving.signal.aborted));
    return () => leaving.abort();
  }, [thread, index, width, height]);

  useEffect(() => {
    const leaving = new AbortController();
    // Without its layer, a page can still be read.
    thread.call("layer", [index], leaving.signal).then(setLayer, () => {});
    return () => leaving.abort();
  }, [thread, index]);

  const places = useMemo(() => (layer && passages ? placeOnPage(layer.text, passages) : []), [layer, passages]);
  const marks = places.flatMap((place, at) => (place ? { ...place, isCurrent: passages?.[at] === current } : []));
  const styles = useMemo(() => layer?.runs.map(styleOf), [layer]);

  useEffect(() => {
    if (!layer || !onArrive) return;
    const sheet = canvas.current?.parentElement;
    const mark = sheet?.querySelector(".sheet-words [aria-current]");
    (mark ?? sheet)?.scrollIntoView({ block: mark ? "center" : "start", inline: "center" });
    sheet?.closest(".pdf")?.scrollIntoView({ block: "nearest" });
    onArrive();
  }, [layer, onArrive]);

  return (
    <div className="sheet" data-page={index + 1} style={{ top, width, height, "--unit": width / 100 } as CSSProperties}>
      <canvas ref={canvas} />
      {hasFailed && <p className="sheet-note">This page cannot be drawn.</p>}
      <div className="sheet-words">
        {layer?.runs.map((run, at) => [
          <span key={run.start} style={styles?.[at]}>
            <Marked text={run.text} start={run.start} marks={marks} />
          </span>,
          run.endsLine && <br key={`after ${run.start}`} />,
        ])}
      </div>
      {layer?.links.map(({ to, ...box }, at) =>
        typeof to === "string" ? (
          <a key={at} href={to} target="_blank" rel="noreferrer" title={to} style={placeOf(box)}>
            <span className="unseen">{to}</span>
          </a>
        ) : (
          <button key={at} type="button" title={`Page ${to + 1}`} style={placeOf(box)} onClick={() => onFollow(to)} />
        ),
      )}
      {layer && current && !marks.some(({ isCurrent }) => isCurrent) && (
        <p className="sheet-note">
          On this page: <Quoted passage={current} />
        </p>
      )}
    </div>
  );
});

/** Stands in for a mark where the words are only in a picture. */
export function Quoted({ passage: { before, hit, after } }: { passage: Passage }) {
  return (
    <q dir="auto">
      {before}
      <mark aria-current>{hit}</mark>
      {after}
    </q>
  );
}

const placeOf = ({ left, top, right, bottom }: Box): CSSProperties => ({
  left: `${left}cqw`,
  top: `${top}cqw`,
  width: `${right - left}cqw`,
  height: `${bottom - top}cqw`,
});

/** Words are set at this size and then scaled, because a browser may have a smallest size for fonts. */
const FONT_PIXELS = 40;
const ruler = document.createElement("canvas").getContext("2d");
if (ruler) ruler.font = `${FONT_PIXELS}px sans-serif`;

/** Stretches a word, in the browser's own font, over the place where the PDF draws it. */
function styleOf({ text, turns, left, top, right, bottom }: Run): CSSProperties {
  const [length, height] = turns % 2 ? [bottom - top, right - left] : [right - left, bottom - top];
  const scale = (size: number, natural = 0) => `calc(var(--unit) * ${size / (natural || 1)})`;
  return {
    left: `${(left + right) / 2}cqw`,
    top: `${(top + bottom) / 2}cqw`,
    transform: `translate(-50%, -50%) rotate(${turns * 90}deg) scale(${scale(length, ruler?.measureText(text).width)}, ${scale(height, FONT_PIXELS)})`,
  };
}
