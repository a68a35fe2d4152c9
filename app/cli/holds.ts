import type { z } from "zod";
import type { statsSchema } from "../server/api/operating-routes.js";
import { Client, type Globals } from "./client.js";
import { report, warn } from "./terminal.js";
import { describeHold } from "./wording.js";

export async function listHolds(options: Globals): Promise<void> {
  const { holds } = (await new Client(options).get<z.infer<typeof statsSchema>>("/api/stats")).engine;
  await report(
    options,
    { holds },
    holds.map((hold) => `${hold.dependency}  ${describeHold(hold)}`),
  );
  if (holds.length === 0) warn("No work is waiting for an outage to end.");
}

const DONE = { try: "A step is trying it now.", "give-up": "Its steps go on, and fail if it is still down." };

export async function endHold(action: keyof typeof DONE, dependency: string, options: Globals): Promise<void> {
  await new Client(options).request("POST", `/api/holds/${encodeURIComponent(dependency)}/${action}`);
  await report(options, { dependency }, [DONE[action]]);
}
