import { useCallback, useLayoutEffect, useMemo, useRef, useState } from "react";

/** Lengths here are in page widths, so that a place stays the same through a zoom or a change of the window. */
const GAP = 0.02;
const MARGIN_PIXELS = 12;

/** Lays pages of these shapes out in a scrolling box, each as wide as the box times `zoom`, and says which are in view. */
export function useScroller(shapes: number[], zoom: number, firstPage: number) {
  const ref = useRef<HTMLElement>(null);
  const { tops, length } = useMemo(() => {
    let length = GAP;
    const tops = shapes.map((shape) => {
      length += shape + GAP;
      return length - shape - GAP;
    });
    return { tops, length };
  }, [shapes]);
  const topOf = useCallback(
    (index: number) => (tops[Math.max(0, Math.min(index, tops.length - 1))] ?? GAP) - GAP / 2,
    [tops],
  );

  const [box, setBox] = useState({ width: 0, height: 0 });
  const [place, setPlace] = useState(() => (firstPage > 0 ? topOf(firstPage) : 0));
  const width = Math.round(box.width * zoom);

  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () => setBox({ width: element.clientWidth - 2 * MARGIN_PIXELS, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);

  // The place is put back when the pages change their size.
  useLayoutEffect(() => {
    const element = ref.current;
    element?.scrollTo({ top: place * width, left: (element.scrollWidth - element.clientWidth) / 2 });
  }, [width]);

  const goTo = useCallback(
    (index: number) => {
      ref.current?.scrollTo({ top: topOf(index) * width });
      setPlace((ref.current?.scrollTop ?? 0) / width);
    },
    [topOf, width],
  );

  const pageAt = (at: number) =>
    Math.max(
      0,
      tops.findLastIndex((top) => top - GAP <= at),
    );
  const view = width && box.height / width;
  const [first, last] = [pageAt(place - view / 2), pageAt(place + view * 1.5)];
  const isAtEnd = place > 0 && place + view >= length - GAP;
  const page = isAtEnd ? shapes.length - 1 : pageAt(place + Math.min(view, shapes[pageAt(place)] ?? 0) / 3);
  return {
    props: { ref, onScroll: () => setPlace((ref.current?.scrollTop ?? 0) / width) },
    size: { width, height: length * width },
    /** Counted from 0. */
    page,
    sheets: (width > 0 ? shapes.slice(first, last + 1) : []).map((shape, at) => ({
      index: first + at,
      top: Math.round((tops[first + at] ?? 0) * width),
      width,
      height: Math.round(shape * width),
    })),
    goTo,
  };
}
