import { useMutation } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import { Link } from "wouter";
import type { z } from "zod";
import { hideUrlPasswords } from "../../../db/text.js";
import type { failuresSchema } from "../../api/failure-routes.js";
import { itemPath, withParams } from "../address.js";
import { Ago } from "../parts/ago.js";
import { Button } from "../parts/button.js";
import { useFirst } from "../parts/disclosure.js";
import { number } from "../words/numbers.js";
import { describeReason } from "../words/reasons.js";
import { requeue } from "./requeue.js";

export type Failures = z.infer<typeof failuresSchema>;

function Retry({ selection, what }: { selection: Parameters<typeof requeue>[0]; what: string }) {
  const retry = useMutation({ mutationFn: () => requeue(selection) });
  return (
    <Button icon={RotateCw} look="small" label={`Retry ${what}`} isBusy={retry.isPending} onPress={retry.mutate}>
      Retry
    </Button>
  );
}

export function Groups({ groups, since }: { groups: Failures["groups"]; since: string | undefined }) {
  const [shown, more] = useFirst(groups, 25);
  return (
    <section className="section">
      <h2>By reason, task and host</h2>
      <ul className="panel divided failure-list">
        {shown.map(({ reason, task, host, count, background, message, lastAt }) => {
          const { headline } = describeReason(reason);
          const items = withParams("/", { status: "failed", reason, host });
          return (
            <li key={JSON.stringify([reason, task, host])}>
              <span className="pill tally" data-tone={background < count ? "bad" : "wary"}>
                {number(count)}
              </span>
              <div className="cause">
                <h3>
                  {background < count ? <Link href={items}>{headline}</Link> : headline} <code>{reason}</code>
                </h3>
                <p className="faint">{message}</p>
              </div>
              <div className="place">
                <p>{host ?? "No host"}</p>
                <p className="faint">
                  {task}
                  {background > 0 && (background < count ? `, ${number(background)} background` : ", background")}
                </p>
              </div>
              <p className="when">{lastAt && <Ago time={lastAt} />}</p>
              <Retry selection={{ reason, task, host, since }} what={`${reason} in ${task} at ${host ?? "no host"}`} />
            </li>
          );
        })}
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
              <Retry selection={{ itemIds: [itemId], task }} what={`${task} of ${title}`} />
            </li>
          );
        })}
      </ul>
      {more}
    </section>
  );
}
