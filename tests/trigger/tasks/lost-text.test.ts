import { expect, test } from "vitest";
import { lossOfText } from "../../../trigger/tasks/shared/lost-text.js";

const entries = (count: number, write: (day: number) => string) =>
  Array.from({ length: count }, (_, day) => write(day + 1)).join(" ");
const diary = (days: number) =>
  entries(days, (day) => `On day ${day} the keeper weighed hive ${day * 7} and found ${day * 3} frames.`);
const japanese = (days: number) =>
  entries(days, (day) => `${day}日目に巣箱${day * 7}を量り、${day * 3}枚の巣枠を見つけた。`);

test.for([
  [
    "a parking page",
    diary(40),
    "This name is for sale. Make an offer on the day, and the keeper of the name will call.",
  ],
  [
    "a notice in Dutch",
    diary(40),
    "Wij en onze partners gebruiken cookies. Kies hieronder wat u toestaat. ".repeat(12),
  ],
  ["a notice in Japanese", japanese(40), "ただいまメンテナンス中です。しばらくお待ちください。"],
  [
    "a notice under the article's first line",
    diary(40),
    `${diary(1)} Members may read on. Join today for a pound a week, and cancel whenever you like.`,
  ],
  ["one word", diary(40), "Forbidden"],
  ["nothing", diary(40), ""],
])("%s has lost the text", ([, current, fetched]) => {
  expect(lossOfText(current, fetched)).toMatchObject({ reason: "source_not_found" });
});

test.for([
  [
    "a rewrite of a similar length",
    diary(40),
    entries(40, (day) => `Storm ${day} closed the harbour for ${day * 2} hours.`),
  ],
  ["a translation", diary(40), japanese(40)],
  ["a text that was cut short", diary(40), diary(8)],
  ["one in Japanese that was cut short", japanese(40), japanese(8)],
  ["one that was cut short and edited", diary(40), `${diary(10).replace("weighed", "lifted")} More next year.`],
  ["an article in place of a notice", "Back soon.", diary(40)],
  ["anything in place of no text", null, ""],
])("%s has not", ([, current, fetched]) => {
  expect(lossOfText(current, fetched)).toBeUndefined();
});
