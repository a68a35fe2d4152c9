// What programs call the parts of a saved link, in a CSV's header or as JSON keys. Names are in lower case, with
// nothing but letters and digits, and are separated by spaces.
import type { DateOrder } from "../../../../db/content/dates.js";

/** Names that mean the same anywhere. Of several for the link, the title or the date, the earliest here counts. */
export const NAMES = {
  url: "url link href uri address webaddress website weblink linkurl pageurl",
  title: "title name pagetitle headline titel titre titulo titolo",
  date:
    "createdat created timeadded timestamp dateadded adddate addedat added addeddate addedon savedat saved savedon " +
    "saveddate datesaved datecreated createddate createdon creationdate creationtime createdtime bookmarkedon " +
    "erstellt erstelltam gespeichertam hinzugefugtam datedecreation datedajout fechadecreacion date time datum fecha",
  ownDate: "owndate itemdate documentdate",
  tags: "tags tag labels keywords documenttags schlagworter etiquettes etiquetas",
  folder: "folder folders collection collections list lists category categories ordner kategorie dossier carpeta",
  state: "status state",
  archive: "read isread archived isarchived",
  unread: "unread toread",
  favorite: "favorite favourite favorited favourited isfavorite starred isstarred",
  note: "note notes comment comments description selection notiz notizen kommentar beschreibung nota notas",
  highlights: "highlights highlight annotations",
  fileName: "filename",
  tagsAreEdited: "tagsareedited",
  /** What the link's other files are called in a zip. */
  slug: "",
};

export type Field = keyof typeof NAMES;

export type Program = {
  /** A header that has all of these is this program's. */
  signs: string;
  /** For these fields, its names take the place of the usual ones. */
  names?: Partial<Record<Field, string>>;
  /** Its bookkeeping, and what Intake reads from the page itself. The user is told of any other column that is left out. */
  ignores: string;
  tagSeparator?: RegExp;
  /** It writes a folder's whole path. Elsewhere a slash is part of the name. */
  folderSeparator?: RegExp;
  /** The tag for each of its built-in folders and states. An empty one is none. */
  builtIn?: Record<string, string>;
  dateOrder?: DateOrder;
  isIntake?: true;
  /** Its notes may hold HTML, or only HTML's character references. */
  notes?: "markup" | "references";
  /** Its CSV leaves a quotation mark single after a backslash, as PHP does. */
  hasBackslashQuotes?: true;
  /** What it writes into highlights to label their parts. */
  markers?: RegExp;
};

export const PROGRAMS = {
  intakeJson: {
    signs: "filename createdat status failure",
    ignores: "id status failure kind language author publishedat site summary",
    isIntake: true,
  },
  intakeCsv: { signs: "filename created kind processing", ignores: "kind processing", isIntake: true },
  pocket: { signs: "timeadded status", ignores: "cursor" },
  pocketCollection: { signs: "url excerpt collection", ignores: "excerpt" },
  instapaper: { signs: "selection folder", ignores: "", builtIn: { Archive: "archive", Starred: "favorite" } },
  raindrop: {
    signs: "excerpt folder",
    ignores: "id excerpt cover",
    folderSeparator: /\//,
    builtIn: { Unsorted: "" },
    markers: /^(?:Highlight|Note): ?/gm,
  },
  pinboard: {
    signs: "href description extended",
    names: { title: "description", note: "extended" },
    ignores: "meta hash shared",
    tagSeparator: /\s/,
    notes: "markup",
  },
  wallabagJson: {
    signs: "isarchived isstarred",
    ignores:
      "id uid ispublic content updatedat publishedat publishedby starredat archivedat mimetype language readingtime " +
      "domainname previewpicture httpstatus headers givenurl hashedurl hashedgivenurl originurl isnotparsed " +
      "username useremail userid links",
  },
  wallabagCsv: {
    signs: "content mimetype creationdate",
    ignores: "content mimetype language",
    dateOrder: "day-first",
    hasBackslashQuotes: true,
  },
  readwise: {
    signs: "documenttags location",
    names: { state: "location" },
    ignores: "id readingprogress seen",
    builtIn: { new: "", later: "" },
  },
  omnivore: {
    signs: "slug savedat",
    names: { slug: "slug" },
    ignores: "id description author readingprogress thumbnail updatedat publishedat",
    builtIn: { Active: "", SUCCEEDED: "" },
  },
  linkwarden: {
    signs: "name collectionid",
    names: { date: "importdate createdat" },
    ignores:
      "id type collectionid createdbyid icon iconweight color textcontent metadescription preview image pdf readable " +
      "monolith clientside aitagged indexversion lastpreserved updatedat",
    builtIn: { Unorganized: "" },
    notes: "references",
  },
  firefox: {
    signs: "uri type",
    ignores: "guid id index type typecode lastmodified iconuri charset postdata",
    tagSeparator: /,/,
  },
  chrome: {
    signs: "name type dateadded",
    ignores: "guid id type datelastused datemodified metainfo visitcount source",
  },
} satisfies Record<string, Program>;

export const ANY_PROGRAM: Program = { signs: "", ignores: "" };

/** Omnivore made up such a link for each newsletter and each upload. No page has ever been there. */
export const MADE_UP_LINK = /^https:\/\/(omnivore\.app\/(no_url|attachments\/)|storage\.googleapis\.com\/omnivore\/)/;
