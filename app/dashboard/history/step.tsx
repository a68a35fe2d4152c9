import {
  ChevronRight,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CircleX,
  Clock,
  GitFork,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import type { StepView } from "../../contract/items.js";
import { withParams } from "../address.js";
import { Choices } from "../parts/choices.js";
import { Disclosure, useFirst } from "../parts/disclosure.js";
import { Fields } from "../parts/fields.js";
import { inWords } from "../words/reasons.js";
import { duration, fullTime } from "../words/time.js";
import { Events } from "./events.js";
import { groupOf, holds, type StepNode } from "./tree.js";

const STATES: Record<StepView["state"], { name: string; tone: string; icon: LucideIcon }> = {
  pending: { name: "Pending", tone: "plain", icon: CircleDashed },
  queued: { name: "Queued", tone: "busy", icon: CircleDashed },
  running: { name: "Running", tone: "busy", icon: LoaderCircle },
  retry_wait: { name: "Waiting to retry", tone: "busy", icon: Clock },
  waiting_children: { name: "Waiting for children", tone: "busy", icon: GitFork },
  succeeded: { name: "Succeeded", tone: "good", icon: CircleCheck },
  failed: { name: "Failed", tone: "bad", icon: CircleX },
  dropped: { name: "Dropped", tone: "plain", icon: CircleMinus },
};

/** `sought` is the step that a link has pointed to. It is opened and scrolled to, however deep it lies. */
type Props = { node: StepNode; sought: string | null | undefined };

export function Step({ node, sought }: Props) {
  const { step, events, children, requeuedAs } = node;
  const { name, tone, icon: Icon } = STATES[step.state];
  const [isOpen, setOpen] = useState(!step.parentId);
  const toggle = useRef<HTMLButtonElement>(null);
  const isOnTheWay = holds(node, sought);

  useEffect(() => {
    if (isOnTheWay) setOpen(true);
    if (sought !== step.id) return;
    toggle.current?.focus({ preventScroll: true });
    toggle.current?.scrollIntoView({ block: "center" });
  }, [isOnTheWay, sought, step.id]);

  return (
    <li className="step" data-tone={tone} aria-current={sought === step.id || undefined}>
      <Icon className={step.state === "running" ? "spin" : undefined} />
      <button ref={toggle} type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <strong>{step.task}</strong>
        {step.childKey && <span className="faint clipped">{step.childKey}</span>}
        {step.background && !step.parentId && (
          <span className="tag">{step.role === "reprocess" ? "reprocessing" : "background"}</span>
        )}
        <span className="step-state">{name}</span>
        {step.closedAt && (
          <span className="step-time">{duration(Date.parse(step.closedAt) - Date.parse(step.createdAt))}</span>
        )}
        <ChevronRight />
      </button>
      {isOpen && (
        <div className="step-body">
          <p className="step-facts">
            <span>{fullTime(step.createdAt)}</span>
            <span>
              {step.attempts} of {step.policy.maxAttempts} attempts
            </span>
            {step.runId && <code>{step.runId}</code>}
            {step.requeuedFrom && <StepLink id={step.requeuedFrom}>Requeued from an earlier step</StepLink>}
            {requeuedAs && <StepLink id={requeuedAs}>Go to its requeue</StepLink>}
          </p>
          <Events events={events} step={step} />
          <Disclosure summary="All fields">
            <Fields of={{ ...step, events }} />
          </Disclosure>
          {children.length > 0 && <Children nodes={children} sought={sought} />}
        </div>
      )}
    </li>
  );
}

function StepLink({ id, children }: { id: string; children: string }) {
  return (
    <Link href={withParams(location.pathname, { step: id })} replace state={history.state}>
      {children}
    </Link>
  );
}

const GROUPS = ["unsuccessful", "ignored", "unprocessed", "processed"];
const CHILDREN_AT_FIRST = 8;

/** A scan may have 500, so they come by group, a few at a time, and those that failed first. */
function Children({ nodes, sought }: { nodes: StepNode[]; sought: Props["sought"] }) {
  const [chosen, setChosen] = useState<string>();
  const groups = GROUPS.map((value) => ({ value, members: nodes.filter(({ step }) => groupOf(step) === value) }));
  const listed = groups.flatMap(({ value, members }) => (!chosen || value === chosen ? members : []));
  const [shown, more] = useFirst(listed, CHILDREN_AT_FIRST);
  const pointedTo = nodes.filter((node) => holds(node, sought) && !shown.includes(node));

  return (
    <div className="children">
      <Choices
        label="Children"
        chosen={chosen}
        onChoose={setChosen}
        options={[
          { value: undefined, name: "All children", count: nodes.length },
          ...groups
            .filter(({ value, members }) => members.length > 0 || value === chosen)
            .map(({ value, members }) => ({ value, name: inWords(value), count: members.length })),
        ]}
      />
      <ol className="steps">
        {[...shown, ...pointedTo].map((node) => (
          <Step key={node.step.id} node={node} sought={sought} />
        ))}
      </ol>
      {more}
    </div>
  );
}
