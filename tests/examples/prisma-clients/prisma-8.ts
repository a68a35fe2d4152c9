// An application on Prisma 8, whose contract is written in TypeScript and needs no generating.
import { defineContract, postgres15, postgresDriver } from "@prisma/orm-postgres/contract-builder";
import postgres from "@prisma/orm-postgres/runtime";
import type { Client } from "intake";

const contract = defineContract(
  { requiredCapabilities: [...postgres15, ...postgresDriver] },
  ({ field, model, type }) => ({
    models: { Note: model("Note", { fields: { id: field.column(type.String()).id() } }).sql({ table: "Note" }) },
  }),
);

export function open(url: string) {
  const db = postgres({ contract, url });
  return {
    addNote: (id: string, then: (tx: Client) => Promise<unknown>) =>
      db.transaction(async (tx) => {
        await tx.orm.public.Note.create({ id });
        await then(tx);
      }),
    close: () => db.close(),
  };
}
