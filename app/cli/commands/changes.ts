import { Argument, type Command } from "commander";
import { day, wholeNumber, word } from "../arguments.js";
import { declare } from "./declare.js";

const load = () => import("../change.js");

/** The commands that change what one item holds. */
export function declareChangeCommands(program: Command): void {
  const ofItem = (name: string, description: string, example: string) =>
    declare(program, name, description, `${name} ${example}`).argument("<id>", "as `list` prints it", word);
  const waiting = (name: string, description: string, example: string) =>
    ofItem(name, description, example).option("-w, --wait", "wait until it is done, and fail if it does");

  waiting("relink", "retry a failed item at a corrected link", "<id> https://example.com/moved --wait")
    .argument("<link>", "it takes the place of the item's", word)
    .action(async (id, url, options) =>
      (await load()).change(id, { method: "POST", path: "retry", body: { url } }, options),
    );
  waiting("unlock", "read a locked PDF with its password, which is asked for or piped in", "<id> --wait").action(
    async (id, options) => (await load()).unlock(id, options),
  );
  waiting("read-again", "read an item's stored original again, with no network", "<id> --wait").action(
    async (id, options) => (await load()).change(id, { method: "POST", path: "read-again" }, options),
  );
  waiting("keep", "keep a page that was refused as not being the content", "<id> --wait").action(async (id, options) =>
    (await load()).change(id, { method: "POST", path: "keep" }, options),
  );
  waiting("reassign", "give an item another kind", "<id> product")
    .argument("<kind>", "article, product, book, video, webpage, image or document", word)
    .action(async (id, kind, options) =>
      (await load()).change(id, { method: "POST", path: "reassign", body: { kind } }, options),
    );
  waiting("replace", "give an item a new original: a file, or a link's saved page", "<id> page.html --wait")
    .argument("<file>", "it becomes current once it has been read", word)
    .action(async (id, file, options) => (await load()).change(id, { method: "PUT", path: "file", file }, options));
  ofItem("discard", "delete a replacement that could not be read", "<id>").action(async (id, options) =>
    (await load()).change(id, { method: "POST", path: "discard" }, options),
  );
  waiting("set-cover", "give an item a cover of your own", "<id> photo.jpg")
    .argument("<file>", "a picture", word)
    .action(async (id, file, options) => (await load()).change(id, { method: "PUT", path: "cover", file }, options));
  ofItem("unset-cover", "go back to the cover that Intake found", "<id>").action(async (id, options) =>
    (await load()).change(id, { method: "DELETE", path: "cover" }, options),
  );

  ofItem("set-date", "give an item its own date, such as a letter's", '<id> "31 Jan 2024"')
    .argument("<date>", "the day that it is from", day)
    .action(async (id, date, options) => (await load()).change(id, { method: "PATCH", body: { date } }, options));
  ofItem("unset-date", "take an item's own date away", "<id>").action(async (id, options) =>
    (await load()).change(id, { method: "PATCH", body: { date: null } }, options),
  );

  ofItem("versions", "list an item's versions, the current one first", "<id>").action(async (id, options) =>
    (await load()).listVersions(id, options),
  );
  waiting("restore-version", "make an earlier version the current one", "<id> 1 --wait")
    .addArgument(new Argument("<version>", "its number, as `versions` prints it").argParser(wholeNumber))
    .action(async (id, version, options) =>
      (await load()).change(id, { method: "POST", path: `versions/${version}/restore` }, options),
    );
}
