import { CircleAlert, CircleCheck, X } from "lucide-react";
import { useSyncExternalStore } from "react";
import { Link } from "wouter";
import { Button } from "./button.js";

type Toast = {
  text: string;
  tone?: "good" | "bad";
  link?: { href: string; label: string };
  /** Buttons, of which one may be pressed. */
  answers?: { label: string; onPress: () => void }[];
  /** From 0 to 1. A toast that has it stays until it is replaced. */
  progress?: number;
};

const SHOWN_MS = 6000;
const MOST_SHOWN = 4;

let toasts: (Toast & { id: number })[] = [];
let lastId = 0;
const changes = new EventTarget();

function show(next: typeof toasts): void {
  toasts = next;
  changes.dispatchEvent(new Event("change"));
}

function subscribe(listener: () => void) {
  changes.addEventListener("change", listener);
  return () => changes.removeEventListener("change", listener);
}

const dismiss = (id: number) => show(toasts.filter((toast) => toast.id !== id));

/** Returns an id by which a later toast takes this one's place. Bad news stays until it is dismissed. */
export function notify(toast: Toast, id = ++lastId): number {
  const others = toasts.filter((other) => other.id !== id && other.text !== toast.text);
  show([...others, { ...toast, id }].sort((a, b) => a.id - b.id));
  if (toast.progress === undefined && toast.tone !== "bad") setTimeout(dismiss, SHOWN_MS, id);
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
  const shown = useSyncExternalStore(subscribe, () => toasts).slice(-MOST_SHOWN);
  return (
    <section className="toasts" aria-label="Notices" aria-live="polite">
      {shown.map(({ id, text, tone = "good", link, answers, progress }) => (
        <div key={id} className="toast" data-tone={tone}>
          {progress === undefined && (tone === "bad" ? <CircleAlert /> : <CircleCheck />)}
          <p>
            {text}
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
