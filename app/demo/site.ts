import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { ARTICLES, type Article } from "./articles.js";
import { drawCover } from "./covers.js";
import { planOutage, type Reply, TROUBLES } from "./troubles.js";

const pageOf = (name: string, { title, paragraphs }: Article) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>${title}</title>
<meta property="og:type" content="article">
<meta property="og:site_name" content="The Slow Almanac">
<meta property="og:image" content="/${name}.jpg">
<article><h1>${title}</h1>${paragraphs.map((text) => `<p>${text}</p>`).join("")}</article>`;

/** A magazine on loopback. Each address has a list of replies, and gives the last one for ever. */
export async function startSite(): Promise<{ origin: string; close(): void }> {
  const replies = new Map(Object.entries(TROUBLES.lasting).map(([name, { reply }]) => [`/${name}`, [reply]]));
  const behindOutage = planOutage();
  for (const [index, [name, article]] of Object.entries(ARTICLES).entries()) {
    const page: Reply = (response) =>
      response.writeHead(200, { "content-type": "text/html" }).end(pageOf(name, article));
    const cover: Reply = async (response) =>
      response.writeHead(200, { "content-type": "image/jpeg" }).end(await drawCover(index));
    replies.set(`/${name}`, [...(TROUBLES.passing[name as keyof typeof ARTICLES] ?? []), page]);
    replies.set(`/archive/${name}`, [behindOutage(page)]);
    replies.set(`/${name}.jpg`, [cover]);
  }

  const server = createServer((request, response) => {
    const due = replies.get(request.url ?? "") ?? [];
    const reply = due.length > 1 ? due.shift() : due[0];
    if (reply) reply(response);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
