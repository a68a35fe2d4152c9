import { useMutation } from "@tanstack/react-query";
import { BellOff, RotateCw } from "lucide-react";
import { Link } from "wouter";
import type { z } from "zod";
import { hideUrlPasswords } from "../../contract/rules.js";
import type { failuresSchema } from "../../contract/types.js";
import { itemPath, withParams } from "../address.js";
import { Ago } from "../parts/ago.js";
import { Button } from "../parts/button.js";
import { useFirst } from "../parts/disclosure.js";
import { useMayChange } from "../parts/rights.js";
import { number } from "../words/numbers.js";
import { describeReason } from "../words/reasons.js";
import { dismiss, requeue, type Selection } from "./requeue.js";

export type Failures = z.infer<typeof failuresSchema>;
type Group = Failures["groups"][number];

function Actions({ selection, what }: { selection: Selection; what: string }) {
  const retry = useMutation({ mutationFn: () => requeue(selection) });
  const hide = useMutation({ mutationFn: () => dismiss(selection) });
  if (!useMayChange()) return null;
  return (
    <div className="row">
      <Button icon={RotateCw} look="small" label={`Retry ${what}`} isBusy={retry.isPending} onPress={retry.mutate}>
        Retry
      </Button>
      <Button icon={BellOff} look="small" label={`Dismiss ${what}`} isBusy={hide.isPending} onPress={hide.mutate}>
        Dismiss
      </Button>
    </div>
  );
}

/** A message stands alone only if every failure of the group has it. */
function Messages({ group: { messages, count } }: { group: Group }) {
  const others = count - messages.reduce((sum, shown) => sum + shown.count, 0);
  return (
    <>
      {messages.map((one) => (
        <p key={one.message} className="faint">
          {one.count < count && `${number(one.count)} × `}
          {one.message}
        </p>
      ))}
      {others > 0 && <p className="faint">{number(others)} with other messages</p>}
    </>
  );
}

function GroupRow({ group }: { group: Group }) {
  const { reason, task, host, thrownAt, count, background, firstAt, lastAt, selection } = group;
  return (
    <li>
      <span className="pill tally" data-tone={background < count ? "bad" : "wary"}>
        {number(count)}
      </span>
      <div className="cause">
        <h3>
          <Link href={withParams("/", { failures: JSON.stringify(selection) })}>{describeReason(reason).headline}</Link>{" "}
          <code>{reason}</code>
        </h3>
        <Messages group={group} />
        {thrownAt && (
          <p className="faint">
            First seen <Ago time={firstAt} />, last seen <Ago time={lastAt} />
          </p>
        )}
      </div>
      <div className="place">
        <p title={thrownAt ?? undefined}>
          {thrownAt ? <code>{thrownAt.split("/").slice(-2).join("/")}</code> : (host ?? "No host")}
        </p>
        <p className="faint">
          {task}
          {background > 0 && (background < count ? `, ${number(background)} background` : ", background")}
        </p>
      </div>
      <p className="when">
        <Ago time={lastAt} />
      </p>
      <Actions selection={selection} what={`${reason} in ${task} at ${thrownAt ?? host ?? "no host"}`} />
    </li>
  );
}

export function Groups({ groups }: Pick<Failures, "groups">) {
  const [shown, more] = useFirst(groups, 25);
  return (
    <section className="section">
      <h2>By reason, task and host</h2>
      <ul className="panel divided failure-list">
        {shown.map((group) => (
          <GroupRow key={JSON.stringify([group.reason, group.task, group.host, group.thrownAt])} group={group} />
        ))}
      </ul>
      {more}
    </section>
  );
}

export function BackgroundFailures({ failures }: { failures: Failures["background"] }) {
  const [shown, more] = useFirst(failures, 10);
  return (
    <section className="section">
      <div>
        <h2>Failed background steps</h2>
        <p className="faint">Such as covers and reprocessing. Their items are as they were, so no card shows these.</p>
      </div>
      <ul className="panel divided failure-list">
        {shown.map(({ stepId, itemId, task, reason, message, failedAt, ...item }) => {
          const title = hideUrlPasswords(item.title ?? itemId);
          return (
            <li key={stepId}>
              <div className="cause">
                <h3 className="clipped">
                  <Link href={withParams(itemPath(itemId), { step: stepId })}>{title}</Link>
                </h3>
                <p className="faint">{message}</p>
              </div>
              <div className="place">
                <p>{describeReason(reason).headline}</p>
                <p className="faint">{task}</p>
              </div>
              <p className="when">{failedAt && <Ago time={failedAt} />}</p>
              <Actions selection={{ itemIds: [itemId], task }} what={`${task} of ${title}`} />
            </li>
          );
        })}
      </ul>
      {more}
    </section>
  );
}
