import { CircleAlert, CircleCheck, X } from "lucide-react";
import { Link } from "wouter";
import { afterOutage } from "../api/client.js";
import { Button } from "./button.js";
import { createStore } from "./store.js";

type Toast = {
  text?: string;
  /** Its message follows the text. That of an outage goes with the outage, and leaves the text, if there is one. */
  error?: Error;
  tone?: "good" | "bad";
  link?: { href: string; label: string };
  /** Buttons, of which one may be pressed. */
  answers?: { label: string; onPress: () => void }[];
  /** From 0 to 1. A toast that has it stays until it is replaced. */
  progress?: number;
};

const SHOWN_MS = 6000;
const MOST_SHOWN = 4;

const toasts = createStore<(Toast & { id: number })[]>([]);
let lastId = 0;

const wordsOf = ({ text, error }: Toast) => [text, error?.message].filter(Boolean).join(" ");

const dismiss = (id: number) => toasts.change((all) => all.filter((toast) => toast.id !== id));

const forget = (error: Error | undefined) =>
  toasts.change((all) =>
    all.map((toast) => (toast.error === error ? { ...toast, error: undefined } : toast)).filter(wordsOf),
  );

/** Returns an id by which a later toast takes this one's place. Bad news stays until it is dismissed. */
export function notify(toast: Toast, id = ++lastId): number {
  const isOther = (other: Toast & { id: number }) => other.id !== id && wordsOf(other) !== wordsOf(toast);
  const shown = { ...toast, id };
  toasts.change((all) => [...all.filter(isOther), shown].sort((a, b) => a.id - b.id));
  // Not by its id, which by then may be that of bad news.
  const expire = () => toasts.change((all) => all.filter((other) => other !== shown));
  if (toast.progress === undefined && toast.tone !== "bad") setTimeout(expire, SHOWN_MS);
  afterOutage(toast.error, () => forget(toast.error));
  return id;
}

/** Shows how far `work` has come, for as long as it runs. Leaving the page would lose it, so the browser asks first. */
export async function withProgress<Result>(
  text: string,
  work: (onProgress: (part: number) => void) => Promise<Result>,
) {
  const id = notify({ text, progress: 0 });
  const askFirst = (event: Event) => event.preventDefault();
  addEventListener("beforeunload", askFirst);
  try {
    return await work((progress) => notify({ text, progress }, id));
  } finally {
    removeEventListener("beforeunload", askFirst);
    dismiss(id);
  }
}

export function Toasts() {
  const shown = toasts.useValue().slice(-MOST_SHOWN);
  return (
    <section className="toasts" aria-label="Notices" aria-live="polite">
      {shown.map(({ id, text, error, tone = "good", link, answers, progress }) => (
        <div key={id} className="toast" data-tone={tone}>
          {progress === undefined && (tone === "bad" ? <CircleAlert /> : <CircleCheck />)}
          <p>
            {wordsOf({ text, error })}
            {progress !== undefined && <progress value={progress} aria-label={text} />}
            {answers && (
              <span className="row">
                {answers.map(({ label, onPress }) => (
                  <Button
                    key={label}
                    look="small"
                    onPress={() => {
                      dismiss(id);
                      onPress();
                    }}
                  >
                    {label}
                  </Button>
                ))}
              </span>
            )}
          </p>
          {link && (
            <Link href={link.href} onClick={() => dismiss(id)}>
              {link.label}
            </Link>
          )}
          {progress === undefined && (
            <button type="button" className="button quiet icon" aria-label="Dismiss" onClick={() => dismiss(id)}>
              <X />
            </button>
          )}
        </div>
      ))}
    </section>
  );
}
