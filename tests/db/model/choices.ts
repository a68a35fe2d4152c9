import fc from "fast-check";
import type { Plan } from "./model.js";
import type { World } from "./world.js";

const oneIn = (chances: number) => fc.nat(chances - 1).map((drawn) => drawn === chances - 1);

/** What a move may choose. `which` picks among whatever there is by then, so any list of moves is a valid one. */
export const choices = fc.record({
  which: fc.nat(59),
  variant: fc.nat(59),
  /** Aim at something that has been superseded, or that is in the wrong status. */
  astray: oneIn(5),
  budget: fc.integer({ min: 1, max: 3 }),
  withFallback: oneIn(6),
  withSuccessor: oneIn(4),
  erasesInput: oneIn(10),
  children: fc.array(fc.record({ key: fc.constantFrom("a", "b", "c"), ignored: oneIn(3) }), {
    minLength: 1,
    maxLength: 2,
  }),
});

export type Choices = typeof choices extends fc.Arbitrary<infer Value> ? Value : never;

export const nth = <Value>(values: Value[], which: number): Value | undefined => values.at(which % values.length);

/** One of those that fit, or if the move goes astray, one of the latest that do not. */
export function choose<Value>(values: Value[], fits: (value: Value) => boolean, { which, astray }: Choices) {
  const fitting = nth(values.filter(fits), which);
  const misfit = nth(values.filter((value) => !fits(value)).slice(-3), which);
  return astray ? (misfit ?? fitting) : fitting;
}

export function planOf(
  world: World,
  { budget, withFallback, erasesInput }: Choices,
  task = world.newName("task"),
): Plan {
  const fallback = withFallback ? { task: world.newName("fallback"), budget, keepInput: true } : undefined;
  return { task, budget, keepInput: !erasesInput, fallback };
}
