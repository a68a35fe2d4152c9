import { finished } from "node:stream/promises";
import { Busboy, type BusboyInstance } from "@fastify/busboy";
import type { Context } from "hono";
import { FILE_TOO_LARGE, MAX_FILE_BYTES, MAX_FILE_MEGABYTES, MEGABYTE } from "../../../trigger/extract/limits.js";
import { Refusal } from "../refusal.js";
import type { Env } from "./routing.js";

/** Room for the form's own lines and its other fields. */
const FORM_BYTES = MEGABYTE;
/** Room for the most tags, whether each has a field or all share one. */
const FIELD_LIMITS = { fields: 250, fieldSize: 128 * 1024 };

/** A multipart body in the API's description. It is no zod schema, because validating one would hold the file in memory. */
export const fileForm = (fields: Record<string, { type: "string"; description: string }> = {}) => ({
  "multipart/form-data": {
    schema: {
      type: "object" as const,
      required: ["file"],
      properties: {
        file: { type: "string", format: "binary", description: `At most ${MAX_FILE_MEGABYTES} MB.` } as const,
        ...fields,
      },
    },
  },
});

const tooLarge = () => new Refusal(413, "too_large", FILE_TOO_LARGE);

/** If it were ignored, the file would go into another library than was meant. */
const ownerInForm = () => new Refusal(400, "invalid_request", "Give the owner in the address, as ?owner=NAME.");

export const isMultipart = (c: Context): boolean => /^multipart\/form-data/i.test(c.req.header("content-type") ?? "");

const malformed = (problem: string) =>
  new Refusal(400, "invalid_request", `${problem} Send multipart/form-data, with one file in the field "file".`);

/** Browsers, curl and fetch write these three characters of a file's name as escapes, and no other. */
const unescapeName = (name: string) => name.replace(/%(22|0D|0A)/g, decodeURIComponent);

function openForm(c: Context): BusboyInstance {
  if (!isMultipart(c)) throw malformed("The request is not a form.");
  const headers = { "content-type": c.req.header("content-type") ?? "" };
  try {
    return new Busboy({ headers, limits: { fileSize: MAX_FILE_BYTES, ...FIELD_LIMITS } });
  } catch {
    throw malformed("The form's Content-Type has no usable boundary.");
  }
}

/**
 * Hands the form's file to `take` as it arrives. Resolves once the whole form has, with its other fields.
 * If the form turns out to be broken after `take` has succeeded, `undo` gets what that returned.
 */
export async function receiveFile<Taken>(
  c: Context<Env>,
  take: (name: string, bytes: AsyncIterable<Uint8Array>) => Promise<Taken>,
  undo: (taken: Taken) => unknown = () => {},
): Promise<{ file: Taken; fields: URLSearchParams }> {
  const { incoming } = c.env;
  const form = openForm(c);
  if (Number(incoming.headers["content-length"]) > MAX_FILE_BYTES + FORM_BYTES) throw tooLarge();

  const fields = new URLSearchParams();
  let taking: Promise<Taken> | undefined;
  try {
    const file = await new Promise<Taken>((resolve, reject) => {
      let cutOff = (_: Error) => {};
      let hasFailed = false;
      const fail = (error: Error) => {
        hasFailed = true;
        cutOff(error);
        reject(error);
      };
      form.on("field", (name, value, _, isCut) => {
        if (isCut) fail(malformed(`The field "${name.slice(0, 100)}" is too long.`));
        else if (name === "owner") fail(ownerInForm());
        else fields.append(name, value);
      });
      form.on("fieldsLimit", () => fail(malformed(`The form has more than ${FIELD_LIMITS.fields} fields.`)));
      form.on("file", (field, stream, name = "") => {
        // The error reaches `take` through its iterator, and the caller through `reject`.
        stream.on("error", () => {});
        if (hasFailed) return;
        if (field !== "file" || taking)
          return fail(malformed(taking ? "The form has several files." : `The file is in the field "${field}".`));
        cutOff = (error) => stream.destroy(error);
        stream.on("limit", () => fail(tooLarge()));
        taking = take(unescapeName(name), stream);
        taking.catch(reject);
      });
      form.on("error", () => fail(malformed("The form is cut short or broken.")));
      form.on("finish", () => (taking ? resolve(taking) : reject(malformed("The form has no file."))));
      finished(incoming).catch(() => fail(malformed("The upload was broken off.")));
      incoming.pipe(form);
    });
    return { file, fields };
  } catch (error) {
    incoming.unpipe(form);
    await taking?.then(undo, () => {});
    throw error;
  }
}
