import type { ReactNode } from "react";
import type { ItemView } from "../../contract/items.js";
import { hideUrlPasswords } from "../../contract/rules.js";
import { Ago } from "../parts/ago.js";
import { Tags } from "../parts/item-parts.js";
import { KIND_NAMES, priceOf } from "../words/naming.js";
import { number } from "../words/numbers.js";
import { plainTags } from "../words/tags.js";
import { calendarDate } from "../words/time.js";

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

function rowsOf(item: ItemView): [name: string, value: ReactNode][] {
  const { kind, language, pageCount, width, height, publishedAt } = item;
  return [
    ["Kind", kind && `${KIND_NAMES[kind]}${item.forcedKind ? ", by your choice" : ""}`],
    ["Date", item.date && calendarDate(item.date)],
    ["Site", item.site],
    ["Author", item.author],
    ["Published", publishedAt && calendarDate(publishedAt)],
    ["Price", priceOf(item)],
    ["Pages", pageCount && number(pageCount)],
    ["Size", width && height && `${width} × ${height}`],
    ["Language", language && /^[a-z]{2}$/.test(language) ? LANGUAGES.of(language) : language],
    ["Host", !item.hasContent && item.host],
    ["Owner", item.owner !== "default" && item.owner],
    ["Added", <Ago key="added" time={item.createdAt} />],
    ...Object.entries(item.info).map(([name, value]): [string, string] => [name, hideUrlPasswords(value)]),
  ];
}

export function Details({ item }: { item: ItemView }) {
  const isShownInReader = item.kind === "image" && !item.hasLayout && item.coverUrl === item.foundCoverUrl;
  return (
    <section className="panel details" aria-label="Details">
      {item.coverUrl && !isShownInReader && <img src={item.coverUrl} alt="The cover" />}
      <div className="padded stack">
        <dl>
          {rowsOf(item)
            .filter(([, value]) => value)
            .map(([name, value]) => (
              <div key={`${name} ${value}`}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ))}
        </dl>
        {plainTags(item).length > 0 && <Tags tags={plainTags(item)} />}
      </div>
    </section>
  );
}
