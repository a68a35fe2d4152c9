import type { StepView } from "../../contract/items.js";
import type { ItemEvent } from "../../contract/types.js";

export type StepNode = {
  step: StepView;
  events: ItemEvent[];
  children: StepNode[];
  /** The step that was made from this one after it failed. */
  requeuedAs?: string;
};

/** The root steps, in the order in which they were created. */
export function treeOf(steps: StepView[], events: ItemEvent[]): StepNode[] {
  const nodes = new Map<string | null, StepNode>(steps.map((step) => [step.id, { step, events: [], children: [] }]));
  for (const event of events) nodes.get(event.stepId)?.events.push(event);

  const roots: StepNode[] = [];
  for (const node of nodes.values()) {
    (nodes.get(node.step.parentId)?.children ?? roots).push(node);
    const original = nodes.get(node.step.requeuedFrom);
    if (original) original.requeuedAs = node.step.id;
  }
  return roots;
}

export const holds = (node: StepNode, stepId: string | null | undefined): boolean =>
  node.step.id === stepId || node.children.some((child) => holds(child, stepId));

/** A child's group, as the ledger names them. */
export function groupOf({ state, childPolicy }: StepView) {
  if (state === "succeeded") return "processed";
  if (state !== "failed") return "unprocessed";
  return childPolicy === "ignore" ? "ignored" : "unsuccessful";
}
