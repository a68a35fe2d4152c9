// Cancels an item, and stops itself before the commit: node frozen-process.js DATABASE_URL ITEM_ID between|inside
import { Socket } from "node:net";
import { sql } from "drizzle-orm";
import { openDatabase } from "../../dist/db/connection/connect.js";
import { cancelItem } from "../../dist/db/ledger/functions/cancel-item.js";
import { call } from "../../dist/db/ledger/transition.js";

const [url, itemId, where] = process.argv.slice(2);

function freeze() {
  console.log("frozen");
  process.kill(process.pid, "SIGSTOP");
}

await openDatabase(url, 1).transaction(async (tx) => {
  await call(tx, { subscriptions: [], within: "intake" }, cancelItem, { itemId });
  if (where === "between") return freeze();

  // The driver first has a statement with an array described. This stops the process as soon as it has asked for that.
  const { write } = Socket.prototype;
  Socket.prototype.write = function (...data) {
    Socket.prototype.write = write;
    const flushed = write.apply(this, data);
    freeze();
    return flushed;
  };
  await tx.execute(sql`select ${sql.param(["anything"])}::text[]`);
});
