import { createHash } from "node:crypto";

/** Choices that follow from a seed. Each name gives a sequence of its own, so one actor's timing changes no other's. */
export function createDice(seed: number, name: string) {
  let throws = 0;
  const fraction = () => createHash("sha256").update(`${seed} ${name} ${throws++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (limit: number) => Math.floor(fraction() * limit);
  return {
    below,
    chance: (probability: number) => fraction() < probability,
    pick: <Value>(values: readonly Value[]) => values[below(values.length)],
    shuffle: <Value>(values: readonly Value[]) =>
      values
        .map((value) => ({ value, rank: fraction() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ value }) => value),
  };
}
