import { once } from "node:events";
import { connect, createServer } from "node:net";
import { socketIn } from "../../../../db/embedded/socket.js";

/** A way to the database, on loopback, that a test can cut. */
export async function startDatabaseProxy(databaseUrl) {
  const url = new URL(databaseUrl);
  const socketDir = url.searchParams.get("host");
  const clients = new Set();
  const state = { isCut: false, refusals: 0, losesRequestsWith: undefined, losesReplyWith: undefined };

  const server = createServer({ noDelay: true }, (client) => {
    client.on("error", () => {});
    if (state.isCut) {
      state.refusals++;
      return client.resetAndDestroy();
    }
    const upstream = connect(
      socketDir ? { path: socketIn(socketDir) } : { host: url.hostname, port: url.port, noDelay: true },
    );
    clients.add(client);
    client.on("close", () => clients.delete(client) && upstream.destroy());
    upstream.on("error", () => {}).on("close", () => client.destroy());
    client.on("data", (request) =>
      state.losesRequestsWith && request.includes(state.losesRequestsWith)
        ? client.resetAndDestroy()
        : upstream.write(request),
    );
    upstream.on("data", (reply) => {
      if (!(state.losesReplyWith && reply.includes(state.losesReplyWith))) return client.write(reply);
      state.losesReplyWith = undefined;
      client.resetAndDestroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const credentials = socketDir ? "postgres" : `${url.username}:${url.password}`;
  return Object.assign(state, {
    url: `postgres://${credentials}@127.0.0.1:${server.address().port}${url.pathname}?sslmode=disable`,
    cut() {
      Object.assign(state, { isCut: true, refusals: 0 });
      for (const client of clients) client.resetAndDestroy();
    },
    mend() {
      state.isCut = false;
    },
    close: () => server.close(),
  });
}
