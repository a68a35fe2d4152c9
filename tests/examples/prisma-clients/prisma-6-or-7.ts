// An application on Prisma 6 or 7, once its client has been generated.
import { PrismaPg } from "@prisma/adapter-pg";
import type { Client } from "intake";
import { PrismaClient } from "./generated/client.js";

export function open(connectionString: string) {
  const db = new PrismaClient({ adapter: new PrismaPg({ connectionString }) });
  return {
    addNote: (id: string, then: (tx: Client) => Promise<unknown>) =>
      db.$transaction(
        async (tx) => {
          await tx.note.create({ data: { id } });
          await then(tx);
        },
        { maxWait: 60_000, timeout: 60_000 },
      ),
    close: () => db.$disconnect(),
  };
}
