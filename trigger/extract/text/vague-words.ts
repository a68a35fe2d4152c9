// Words that any text may be full of, whatever it is about. Lists of stop words lack them.

const setOf = (words: string) => new Set(words.trim().split(/\s+/));

/** No part of a tag: the calendar, the words of source code and of a page's furniture, and verbs of all work. */
const EMPTY = setOf(`
  monday tuesday wednesday thursday saturday sunday january february april june july august september october november
  december jan feb apr jun jul aug sep sept oct nov dec today yesterday tomorrow tonight percent million billion dozen
  thousand hundred tsp tbsp
  return const var def func int str bool boolean void null nil none true false self elif else println printf args
  param foo baz todo
  click subscribe login breaking advertisement courtesy getty comment reply summary introduction conclusion
  chapter figure example lorem ipsum dolor
  accept achieve add agree allow announce appear apply argue arrive ask avoid become begin believe bring brought buy
  bought call carry choose chose compare consider continue create decide depend describe develop discuss enable enjoy
  ensure expect explain feel felt follow forget happen hear heard held help hold hope improve include increase
  introduce involve join leave left lose lost meet mention offer pick prepare prevent produce provide reach read
  receive reduce remain remember remove require reveal seem sell send serve sold speak spend spent spoke start stay
  stop suggest talk tell told understand wait write written wrote
  born died fell notice raise replace submit
  actual additional amazing bad big bigger biggest common complete current easy easier entire excellent favorite
  favourite huge important key larger largest latest main major multiple nice original perfect popular previous real
  recent simple single smaller special specific standard total typical unread various weird worse worst wrong`);

/** No tag alone, though a pair such as "time travel" may be one. */
const VAGUE = setOf(`
  time day week month year hour minute moment morning evening night weekend friday march season period future past date
  people person man woman women guy friend family life live world country city state place area side part piece bit lot
  kind type form way thing stuff number amount level rate size point case fact reason result effect issue problem
  question answer idea matter sense term word name title list item step tip option choice chance change use user need
  role group member team company official source statement report story article post blog page site link content text
  information detail version update feature function method object class string value variable default error file
  input output process system service solution product project program plan model series set line order view review
  experience performance quality support access action activity event effort focus goal expert study research
  news message note deal price cost head hand body face eye full half high low long short large small hard light dark
  red blue green black white young early late free public local national international human pro top base center
  centre final lead play run win turn move look show build check save share test watch fight release launch rise
  fall drop cut hit shot pay love work job power end north south east west worth average

  zeit jahr jahre jahren tag tage tagen woche monat prozent menschen leute beispiel frage fragen teil ende thema seite
  temps année années ans jour jours semaine mois fois chose choses gens personnes exemple partie cas
  tiempo año años día días semana mes meses vez veces cosa cosas gente personas ejemplo parte caso forma
  ano anos dia dias mês coisa coisas pessoas exemplo tempo anno anni giorno giorni volta cose persone esempio
  tijd jaar dag dagen mensen время года год лет день дня люди раз`);

/** English participles and adverbs. The endings are ones that few nouns have: not those of "seaweed" or "family". */
const DESCRIBES = /(?:^.{3,}[^aeo]ed|(?:ed|ing|ous|ful|ive|ate|ete|[ae]nt|ical|[nur]al|[ai]b)ly)$/;

/** Whether a term, given as the keys of its one or two words, says too little to be a tag. */
export function isVague(wordKeys: string[], language: string | null): boolean {
  const last = wordKeys.at(-1) ?? "";
  if (wordKeys.some((word) => EMPTY.has(word)) || (language === "en" && DESCRIBES.test(last))) return true;
  // A key has lost its "s", and "including" says no more than "include".
  const forms = [last, `${last}s`, last.replace(/ing$/, ""), last.replace(/ing$/, "e")];
  return wordKeys.length === 1 && forms.some((form) => VAGUE.has(form) || EMPTY.has(form));
}
