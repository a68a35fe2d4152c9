// Tokens as the API gives them. The dashboard and the command line take their types from here.
import { z } from "zod";

export const tokenSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    owner: z.string().nullable().describe("The only owner whose items it sees. With none, it sees everyone's."),
    readOnly: z.boolean(),
    createdAt: z.iso.datetime(),
    lastUsedAt: z.iso.datetime().nullable().describe("To within a minute. Its sessions count too."),
  })
  .meta({ id: "Token" });

export const newTokenSchema = tokenSchema.extend({
  token: z.string().describe("Given only here, because only its hash is stored."),
});

export type TokenView = z.infer<typeof tokenSchema>;
export type NewTokenView = z.infer<typeof newTokenSchema>;
