import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useLayoutEffect, useRef, useState } from "react";
import { afterOutage } from "../api/client.js";
import { Button } from "./button.js";

type Props = { title: string; onClose: () => void; children: ReactNode };

/**
 * Open for as long as it is rendered. The browser keeps the focus inside, and hands it back. While busy it
 * stays open, or a failure would go unseen and take what was typed with it.
 */
export function Dialog({ title, isBusy, onClose, children }: Props & { isBusy?: boolean }) {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);

  return (
    <dialog ref={ref} aria-labelledby={titleId} onClose={() => (isBusy ? ref.current?.showModal() : onClose())}>
      <h2 id={titleId}>{title}</h2>
      {children}
      <Button icon={X} look="quiet icon close" label="Close" isBusy={isBusy} onPress={onClose} />
    </dialog>
  );
}

type FormProps = Props & {
  action: string;
  isDestructive?: boolean;
  state?: { isPending: boolean; error: Error | null };
  onSubmit: (fields: FormData) => void;
};

export function FormDialog({ action, isDestructive, state, onSubmit, children, ...dialog }: FormProps) {
  return (
    <Dialog {...dialog} isBusy={state?.isPending}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit(new FormData(event.currentTarget));
        }}
      >
        {children}
        <Problem error={state?.error} />
        <div className="row end">
          <Button isBusy={state?.isPending} onPress={dialog.onClose}>
            Not now
          </Button>
          <Button look={isDestructive ? "destructive" : "primary"} isBusy={state?.isPending}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

export function Problem({ error }: { error: Error | null | undefined }) {
  const [past, setPast] = useState<typeof error>();
  useEffect(() => afterOutage(error, () => setPast(error)), [error]);
  return (
    error &&
    error !== past && (
      <p role="alert" className="notice" data-tone="bad">
        {error.message}
      </p>
    )
  );
}
