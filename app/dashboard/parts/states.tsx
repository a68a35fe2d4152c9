import { CloudOff, LoaderCircle, type LucideIcon } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";

type EmptyProps = { icon: LucideIcon; title: string; level?: 1 | 2; children?: ReactNode };

export function Empty({ icon: Icon, title, level = 2, children }: EmptyProps) {
  const Heading = `h${level}` as const;
  return (
    <div className="empty">
      <Icon />
      <Heading>{title}</Heading>
      {children}
    </div>
  );
}

/** A query that has no data forgets its error whenever it tries again, which would make the page flicker. */
export function useLastError({ error, data }: { error: Error | null; data: unknown }): Error | null {
  const [last, setLast] = useState(error);
  const current = error ?? (data === undefined ? last : null);
  if (current !== last) setLast(current);
  return current;
}

/** Stands in for data that has not come: it is loading, or could not be read. */
export function Pending({ query, children }: { query: Parameters<typeof useLastError>[0]; children?: ReactNode }) {
  const error = useLastError(query);
  if (error) {
    return (
      <Empty icon={CloudOff} title="This could not be loaded">
        <p>{error.message}</p>
      </Empty>
    );
  }
  return (
    <div role="status" aria-label="Loading" className="loading">
      {children ?? <LoaderCircle className="spin" />}
    </div>
  );
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Intake`;
  }, [title]);
}
