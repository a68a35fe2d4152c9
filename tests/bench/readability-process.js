// The baseline: one process that is sent pages and answers with the length of each one's article.
import { Readability } from "@mozilla/readability";
import { JSDOM, VirtualConsole } from "jsdom";

process.on("message", (markup) => {
  const { window } = new JSDOM(markup, { virtualConsole: new VirtualConsole() });
  process.send(new Readability(window.document).parse()?.length ?? 0);
  window.close();
});
