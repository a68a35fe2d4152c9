import type postgres from "postgres";

/** A statement has another text for each length of its list. With a long one, it does enough work to be worth planning. */
const HAS_LIST = / in \((\$\d+, ){2}/;
/** A text that has no parameters and begins otherwise may hold several statements, which need the simple protocol. */
const IS_ONE_STATEMENT = /^(select|set transaction|begin$|commit$)/;

/** How the driver is to send a statement. It prepares none while the pool's own `prepare` is off. */
export function optionsFor(text: string, parameters: unknown[]): { simple: boolean; prepare: boolean } {
  return { simple: parameters.length === 0 && !IS_ONE_STATEMENT.test(text), prepare: !HAS_LIST.test(text) };
}

/**
 * Returns a function to call at each use of the pool. It turns `prepare` on, which saves each statement a round trip and
 * its planning, once it is known that no pooler stands between. A pooler would run a statement on a session that has not
 * prepared it. It shows by greeting its clients with a process id of its own.
 */
export function prepareIfDirect(pool: postgres.Sql): () => void {
  let hasAsked = false;
  return async () => {
    if (hasAsked) return;
    hasAsked = true;
    const reply = await pool`select pg_backend_pid() as pid`.catch(() => undefined);
    if (reply) pool.options.prepare = reply[0]?.pid === reply.state.pid;
    else hasAsked = false;
  };
}
