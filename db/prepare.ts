import type postgres from "postgres";

/** A statement has another text for each length of its list. With a long one, it does enough work to be worth planning. */
const HAS_LIST = / in \((\$\d+, ){2}/;

/**
 * Makes the pool prepare drizzle's statements, which saves each a round trip and its planning, once it is known that no
 * pooler stands between. A pooler would run a statement on a session that has not prepared it. It shows by greeting
 * its clients with a process id of its own.
 */
export function prepareIfDirect(pool: postgres.Sql): void {
  let hasAsked = false;

  async function ask(): Promise<void> {
    hasAsked = true;
    const reply = await pool`select pg_backend_pid() as pid`.catch(() => undefined);
    if (reply) pool.options.prepare = reply[0]?.pid === reply.state.pid;
    else hasAsked = false;
  }

  function preparing<Client extends postgres.Sql | postgres.TransactionSql>(client: Client): Client {
    const { unsafe } = client;
    return Object.assign(client, {
      unsafe(text: string, parameters: postgres.ParameterOrJSON<never>[] = []) {
        if (!hasAsked) void ask();
        // Only a text with no parameters can hold several statements, which need the simple protocol.
        const options = {
          simple: parameters.length === 0 && !text.startsWith("select"),
          prepare: !HAS_LIST.test(text),
        };
        return unsafe(text, parameters, options);
      },
    });
  }

  const { begin } = preparing(pool);
  Object.assign(pool, {
    begin: (body: (tx: postgres.TransactionSql) => unknown) => begin((tx) => body(preparing(tx))),
  });
}
