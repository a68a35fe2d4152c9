// Cancels an item, and stops itself before the commit: node frozen-process.js DATABASE_URL ITEM_ID between|inside
import { Socket } from "node:net";
import { sql } from "drizzle-orm";
import { openDatabase } from "../../dist/db/connect.js";
import { cancelItem } from "../../dist/db/items/cancel.js";
import { transition } from "../../dist/db/transition.js";

const [url, itemId, where] = process.argv.slice(2);

function freeze() {
  console.log("frozen");
  process.kill(process.pid, "SIGSTOP");
}

await transition(openDatabase(url, 1), { subscriptions: [] }, [itemId], async (t) => {
  await cancelItem(t, itemId);
  if (where === "between") return freeze();

  // The driver first has a statement described. This stops the process as soon as it has asked for that.
  const { write } = Socket.prototype;
  Socket.prototype.write = function (...data) {
    Socket.prototype.write = write;
    const flushed = write.apply(this, data);
    freeze();
    return flushed;
  };
  await t.tx.execute(sql`select ${"anything"}::text`);
});
