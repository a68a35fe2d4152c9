// Words such as "the" and "of" must match like any other. But they say nothing about which item or passage is meant.
import { stopwords as ar } from "@orama/stopwords/arabic";
import { stopwords as da } from "@orama/stopwords/danish";
import { stopwords as nl } from "@orama/stopwords/dutch";
import { stopwords as en } from "@orama/stopwords/english";
import { stopwords as fi } from "@orama/stopwords/finnish";
import { stopwords as fr } from "@orama/stopwords/french";
import { stopwords as de } from "@orama/stopwords/german";
import { stopwords as el } from "@orama/stopwords/greek";
import { stopwords as hu } from "@orama/stopwords/hungarian";
import { stopwords as hi } from "@orama/stopwords/indian";
import { stopwords as id } from "@orama/stopwords/indonesian";
import { stopwords as it } from "@orama/stopwords/italian";
import { stopwords as lt } from "@orama/stopwords/lithuanian";
import { stopwords as ne } from "@orama/stopwords/nepali";
import { stopwords as no } from "@orama/stopwords/norwegian";
import { stopwords as pt } from "@orama/stopwords/portuguese";
import { stopwords as ro } from "@orama/stopwords/romanian";
import { stopwords as ru } from "@orama/stopwords/russian";
import { stopwords as sr } from "@orama/stopwords/serbian";
import { stopwords as es } from "@orama/stopwords/spanish";
import { stopwords as sv } from "@orama/stopwords/swedish";
import { stopwords as ta } from "@orama/stopwords/tamil";
import { stopwords as tr } from "@orama/stopwords/turkish";
import { stopwords as uk } from "@orama/stopwords/ukrainian";
import type { Language } from "./stems.js";
import type { Term } from "./terms.js";

const LISTS = {
  ar,
  da,
  de,
  el,
  en,
  es,
  fa: [],
  fi,
  fr,
  hi,
  hu,
  id,
  it,
  lt,
  ne,
  nl,
  no,
  pt,
  ro,
  ru,
  sr,
  sv,
  ta,
  tr,
  uk,
};

/** Some of the lists also have nouns and verbs, which are mostly longer than this. */
const LONGEST = 5;

/** A Latin letter by itself is one in any language: an article, or what follows an apostrophe. */
export function isStopWord({ spelling = "" }: Pick<Term, "spelling">, language: Language | undefined): boolean {
  const listed: string[] = language ? LISTS[language] : [];
  return /^[a-z]$/.test(spelling) || (spelling.length <= LONGEST && listed.includes(spelling));
}
