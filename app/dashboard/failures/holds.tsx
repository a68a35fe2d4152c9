// What bulk work is waiting for, and the two things that can be done about it.
import { useMutation } from "@tanstack/react-query";
import { Clock } from "lucide-react";
import { useState } from "react";
import type { Health } from "../../contract/types.js";
import { hasStatus, send } from "../api/client.js";
import { useLastStats } from "../api/server.js";
import { Button } from "../parts/button.js";
import { FormDialog } from "../parts/dialog.js";
import { useFirst } from "../parts/disclosure.js";
import { IfOperator, useMayChange } from "../parts/rights.js";
import { useNow } from "../words/clock.js";
import { describeNextTry, nameOfDependency } from "../words/holds.js";
import { counted } from "../words/numbers.js";
import { clockTime } from "../words/time.js";

/** A hold that has just ended by itself is no error. */
const endHold = (dependency: string, action: "try" | "give-up") =>
  send("POST", `/api/holds/${encodeURIComponent(dependency)}/${action}`).catch((error) => {
    if (!hasStatus(error, 409)) throw error;
  });

export function HoldActions({ dependency }: { dependency: string }) {
  const name = nameOfDependency(dependency);
  const [isAsking, setAsking] = useState(false);
  const close = () => setAsking(false);
  const tryNow = useMutation({ mutationFn: () => endHold(dependency, "try") });
  const giveUp = useMutation({
    mutationFn: () => endHold(dependency, "give-up"),
    onSuccess: close,
    meta: { showsOwnError: true },
  });
  if (!useMayChange()) return null;
  return (
    <div className="row">
      <Button look="small" label={`Try now: ${name}`} isBusy={tryNow.isPending} onPress={tryNow.mutate}>
        Try now
      </Button>
      <IfOperator>
        <Button look="small" label={`Give up on ${name}`} onPress={() => setAsking(true)}>
          Give up
        </Button>
      </IfOperator>
      {isAsking && (
        <FormDialog
          title={`Stop waiting for ${name}?`}
          action="Give up"
          isDestructive
          state={giveUp}
          onSubmit={() => giveUp.mutate()}
          onClose={close}
        >
          <p>Every item that waits for it goes on, and fails if it is still down. You can retry those from Failures.</p>
        </FormDialog>
      )}
    </div>
  );
}

function Hold({ hold: { dependency, since, until, message, steps } }: { hold: Health["holds"][number] }) {
  return (
    <li className="notice hold" data-tone="wary">
      <Clock />
      <p>
        <strong>Waiting for {nameOfDependency(dependency)}.</strong> {describeNextTry(until, useNow())}
        <span className="faint">
          {counted(steps, "step")} held since {clockTime(since)}. {message}
        </span>
      </p>
      <HoldActions dependency={dependency} />
    </li>
  );
}

/** Every hold, or `only` those of these dependencies. */
export function Holds({ only }: { only?: string[] }) {
  const holds = useLastStats()?.engine.holds.filter(({ dependency }) => only?.includes(dependency) ?? true) ?? [];
  const [shown, more] = useFirst(holds, 3);
  if (holds.length === 0) return null;
  return (
    <div className="holds">
      <ul aria-label="Outages that work is waiting for">
        {shown.map((hold) => (
          <Hold key={hold.dependency} hold={hold} />
        ))}
      </ul>
      {more}
    </div>
  );
}
