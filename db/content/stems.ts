// A stem is what the plurals and tenses of a word have in common. Postgres has stemmers too, but they differ between its
// versions, and marking the matches in a text needs the same stems here.
import { stemmer as ar } from "@orama/stemmers/arabic";
import { stemmer as da } from "@orama/stemmers/danish";
import { stemmer as nl } from "@orama/stemmers/dutch";
import { stemmer as fi } from "@orama/stemmers/finnish";
import { stemmer as fr } from "@orama/stemmers/french";
import { stemmer as german } from "@orama/stemmers/german";
import { stemmer as el } from "@orama/stemmers/greek";
import { stemmer as hu } from "@orama/stemmers/hungarian";
import { stemmer as hi } from "@orama/stemmers/indian";
import { stemmer as id } from "@orama/stemmers/indonesian";
import { stemmer as it } from "@orama/stemmers/italian";
import { stemmer as lt } from "@orama/stemmers/lithuanian";
import { stemmer as ne } from "@orama/stemmers/nepali";
import { stemmer as no } from "@orama/stemmers/norwegian";
import { stemmer as portuguese } from "@orama/stemmers/portuguese";
import { stemmer as ro } from "@orama/stemmers/romanian";
import { stemmer as ru } from "@orama/stemmers/russian";
import { stemmer as sr } from "@orama/stemmers/serbian";
import { stemmer as es } from "@orama/stemmers/spanish";
import { stemmer as sv } from "@orama/stemmers/swedish";
import { stemmer as ta } from "@orama/stemmers/tamil";
import { stemmer as tr } from "@orama/stemmers/turkish";
import { stemmer as uk } from "@orama/stemmers/ukrainian";
import { stem as porter2 } from "porter2";
import { fold, type Term } from "./terms.js";

/** Forms that no rule gives, after their base. Those that are also another word, such as "left" or "saw", are left out. */
const IRREGULAR_ENGLISH = `
  analysis analyses, bacterium bacteria, bus buses, cactus cacti, calf calves, child children, crisis crises,
  criterion criteria, foot feet, fungus fungi, goose geese, half halves, hypothesis hypotheses, index indices,
  knife knives, leaf leaves, loaf loaves, man men, matrix matrices, mouse mice, phenomenon phenomena, quiz quizzes,
  shelf shelves, thesis theses, thief thieves, tooth teeth, wife wives, wolf wolves, woman women,
  become became, begin began begun, bend bent, blow blew blown, break broke broken, bring brought, build built,
  burn burnt, buy bought, catch caught, choose chose chosen, come came, deal dealt, dig dug, draw drew drawn,
  drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found,
  flee fled, fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given,
  go goes went gone, grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known,
  learn learnt, lend lent, lose lost, make made, mean meant, meet met, pay paid, ride rode ridden, run ran, say said,
  see seen, seek sought, sell sold, send sent, shake shook shaken, show shown, sing sang sung, sink sank sunk, sit sat,
  sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, strike struck, swim swam swum,
  take took taken, teach taught, tell told, think thought, throw threw thrown, understand understood, wake woke woken,
  wear wore worn, win won, write wrote written`;

const ENGLISH_BASES = new Map(
  IRREGULAR_ENGLISH.split(",").flatMap((entry) => {
    const [base = "", ...forms] = entry.trim().split(" ");
    return forms.map((form) => [form, base]);
  }),
);

// Regular plurals that the stemmers miss: DVDs, Fotos, Lehrerinnen and viagens.
const en = (word: string) => porter2(ENGLISH_BASES.get(word) ?? word.replace(/(?<=^[^aeiouy]{2,}[^aeiouys])s$/, ""));
const de = (word: string) => german(word.replace(/(?<=[^l]o)s$|(?<=erin)nen$/, ""));
const pt = (word: string) => portuguese(word.replace(/ns$/, "m"));
/** Only the plural in -ha. */
const fa = (word: string) => fold(word).replace(/(?<=..)\u0647\u0627\u06cc{0,2}$/, "");

/** By ISO 639-1 code. */
const STEMMERS = { ar, da, de, el, en, es, fa, fi, fr, hi, hu, id, it, lt, ne, nl, no, pt, ro, ru, sr, sv, ta, tr, uk };

export type Language = keyof typeof STEMMERS;

export const LANGUAGES = Object.keys(STEMMERS) as Language[];

const CLOSE_RELATIVES: Record<string, Language> = { bs: "sr", hr: "sr", ms: "id", nb: "no", nn: "no" };

/** Whose rules an item in this language follows, if any. Until its language is known, it is taken for English. */
export function stemmedAs(language: string | null | undefined): Language | undefined {
  return language ? (LANGUAGES.find((known) => known === language) ?? CLOSE_RELATIVES[language]) : "en";
}

/** Short words, numbers and codes are their own stems. */
const INFLECTED = /^[\p{L}\p{M}]{3,40}$/u;

const stem = (word: string, language: Language) => (INFLECTED.test(word) ? fold(STEMMERS[language](word)) : "");

// Texts have most of their words in common. A longer word is rare, and V8 keeps it as a view of its whole text, which
// would then stay in memory.
const REMEMBERED = { words: 30_000, length: 12 };
const remembered = new Map<string, string>();

export function stemOf({ term, spelling = "" }: Pick<Term, "term" | "spelling">, language: Language): string {
  if (spelling.length > REMEMBERED.length) return stem(spelling, language) || term;
  const key = language + spelling;
  let found = remembered.get(key);
  if (found === undefined) {
    if (remembered.size === REMEMBERED.words) remembered.clear();
    found = stem(spelling, language);
    remembered.set(key, found);
  }
  return found || term;
}
