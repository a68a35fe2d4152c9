import { startPostgres } from "./postgres.js";

/** `vitest --mode postgres` runs the suite on a throwaway cluster, unless TEST_DATABASE_URL names a server. */
export default async function setUp() {
  if (process.env.TEST_DATABASE_URL) return;
  const cluster = await startPostgres({ fsync: "off" });
  process.env.TEST_DATABASE_URL = cluster.url;
  return cluster.remove;
}
