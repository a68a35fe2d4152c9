// Ways for very many steps to wait, none of which may make a claim cost more.
import { recordAnswers } from "../../db/ledger/functions/claim-work.js";
import { saveSettings } from "../../db/ledger/functions/settings.js";
import { startItems } from "../../db/ledger/functions/start-items.js";
import { DEFAULT_POLICY } from "../../db/ledger/policy.js";
import { call } from "../../db/ledger/transition.js";

const CALLER = { subscriptions: [], engine: { kind: "embedded" } };
const step = (rest = {}) => ({ task: "read", input: {}, policy: DEFAULT_POLICY, ...rest });
const oneHost = () => ({ step: step({ host: "a.test" }) });
const manyHosts = (n) => ({ step: step({ host: `${n >> 1}.test` }) });
const pause = (db) => call(db.$client, CALLER, saveSettings, { scope: "read", value: { paused: true } });
const openBreakers = (names: string) => (db, size) =>
  db.$client.unsafe(`insert into intake.breakers (dependency, state, until)
    select distinct ${names}, 'open', '2100-01-01'::timestamptz from generate_series(0, ${size}) n on conflict do nothing`);

export const BACKLOGS = {
  "users' own steps, paused": { before: pause, item: () => ({ step: step() }), bulk: false },
  "paused, on many hosts": { before: pause, item: manyHosts },
  "held, on one host": { before: openBreakers("'a.test'"), item: oneHost },
  "held, on many hosts": { before: openBreakers("n || '.test'"), item: manyHosts },
  "offline, on many hosts": { before: openBreakers("'*'"), item: manyHosts },
  "waiting their turn, on one host": { item: oneHost },
  "waiting their turn, on one host, each of another owner": { item: (n) => ({ ...oneHost(), owner: `owner${n}` }) },
  "waiting their turn, on many hosts": { item: manyHosts },
  "delayed, each of another owner": {
    item: (n) => ({ owner: `owner${n}`, step: step({ triggerOptions: { delay: "1w" } }) }),
  },
};

export const claim = async (db, within = undefined) =>
  (await call(db.$client, { ...CALLER, claims: "all", within }, recordAnswers, {})).work;

/** Adds the steps from `from` up to `to`, and claims after each batch as a dispatcher would. */
export async function growBacklog(db, { before, item, bulk = true }, from: number, to: number) {
  await before?.(db, to);
  for (let at = from; at < to; at += 500) {
    await call(db.$client, CALLER, startItems, {
      items: Array.from({ length: Math.min(500, to - at) }, (_, n) => item(at + n)),
      bulk,
    });
    while ((await claim(db)).hasMore);
  }
  // The engine has taken what was claimed.
  await db.$client.unsafe("update intake.dispatches set accepted = true, due_at = '2100-01-01'");
  await db.$client.unsafe("vacuum analyze");
}

/** Leaves the next claim one bulk step of another task to admit. */
export const addOne = (db) =>
  call(db.$client, CALLER, startItems, { items: [{ id: "one", step: step({ task: "write" }) }], bulk: true });
export const removeOne = (db) => db.$client.unsafe("delete from intake.items where id = 'one'");
