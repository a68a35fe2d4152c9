// Small exports in the shape that each program writes.

export const [A, B, C] = ["https://a.example/1", "https://b.example/2", "https://c.example/3"];
export const SAVED = "2020-09-17T06:06:28.000Z";
const SECONDS = 1600322788;
const LATER = "2024-05-05T05:05:05.000Z";

const karakeepLink = { createdAt: SECONDS, title: null, tags: [], lists: [], note: null, archived: false };
export const karakeep = {
  bookmarks: [
    {
      ...karakeepLink,
      ...{ title: "Tides", tags: ["sea"], lists: ["boats"], note: "Mine", archived: true },
      content: { type: "link", url: A },
    },
    { ...karakeepLink, content: { type: "link", url: B } },
  ],
  lists: [
    { id: "hobby", name: "Hobby", description: null, icon: "⛵", type: "manual", query: null, parentId: null },
    { id: "boats", name: "Boats", description: null, icon: "⛵", type: "manual", query: null, parentId: "hobby" },
  ],
};

const linkwardenLink = { name: "", type: "url", description: "", createdById: 1, importDate: null, updatedAt: LATER };
const pinned = { ...linkwardenLink, id: 7, name: "Tides", description: "Mine", url: A, collectionId: 3 };
export const linkwarden = {
  name: "Reader",
  collections: [
    {
      ...{ id: 1, name: "Unorganized", parentId: null },
      links: [
        { ...linkwardenLink, id: 8, url: B, collectionId: 1, createdAt: SAVED, pdf: "archives/1/8.pdf", tags: [] },
      ],
    },
    { id: 2, name: "Hobby", parentId: null, links: [] },
    {
      ...{ id: 3, name: "Boats", parentId: 2 },
      links: [{ ...pinned, importDate: SAVED, createdAt: LATER, tags: [{ id: 1, name: "sea", ownerId: 1 }] }],
    },
  ],
  pinnedLinks: [pinned],
};

const post = { meta: "0a", hash: "0b", time: "2020-09-17T06:06:28Z", shared: "no" };
export const pinboard = [
  { href: A, description: "Tides", extended: "Mine", ...post, toread: "yes", tags: "sea a,b" },
  { href: B, description: B, extended: "", ...post, toread: "no", tags: "" },
];

const entry = { is_public: false, id: 7, content: "<p>High water</p>", created_at: "2020-09-17T08:06:28+0200" };
export const wallabag = [
  {
    ...{ is_archived: 1, is_starred: 1, tags: ["sea"], title: "Tides", url: A, ...entry, reading_time: 2 },
    annotations: [{ text: "Mine", quote: "High water", ranges: [{ start: "/p[1]" }] }],
  },
  { is_archived: 0, is_starred: 0, tags: [], title: "", url: B, ...entry, updated_at: LATER, annotations: [] },
];

const page = { id: "0a", description: "The page's own", readingProgress: 0, savedAt: SAVED, updatedAt: LATER };
export const omnivore = [
  { ...page, slug: "tides-1", title: "Tides", url: A, state: "Archived", labels: ["sea"] },
  { ...page, slug: "other-2", title: B, url: B, state: "Active", labels: null },
];

const folder = (title: string, children, root = undefined) => ({
  ...{ guid: "0a", title, typeCode: 2, type: "text/x-moz-place-container", root, children },
});
const place = { guid: "0b", index: 0, id: 9, typeCode: 1, type: "text/x-moz-place", dateAdded: SECONDS * 1e6 };
const tides = {
  title: "Tides",
  uri: A,
  tags: "sea",
  annos: [{ name: "bookmarkProperties/description", value: "Mine" }],
};
export const firefox = folder(
  "",
  [
    folder("menu", [folder("Hobby", [folder("Boats", [{ ...place, ...tides }])])], "bookmarksMenuFolder"),
    folder("toolbar", [{ type: "text/x-moz-place-separator" }, { ...place, title: "", uri: B }], "toolbarFolder"),
    folder("tags", [folder("sea", [{ ...place, uri: A }])], "tagsFolder"),
    folder("mobile", undefined, "mobileFolder"),
  ],
  "placesRoot",
);

const node = { date_added: "13244796388000000", date_last_used: "0", guid: "0a", id: "5", type: "url" };
const group = (name: string, ...children) => ({ children, date_added: "0", name, type: "folder" });
export const chrome = {
  checksum: "0a",
  roots: {
    bookmark_bar: group("Bookmarks bar", group("Hobby", group("Boats", { ...node, name: "Tides", url: A }))),
    other: group("Other bookmarks", { ...node, name: "", url: B, meta_info: { power_bookmark_meta: "" } }),
    synced: group("Mobile bookmarks"),
  },
  version: 1,
};

export const pocketFiles = {
  "part_000000.csv": `title,url,time_added,cursor,tags,status\nTides,${A},${SECONDS},718,sea,archive\n`,
  "part_000001.csv": `title,url,time_added,cursor,tags,status\n${B},${B},${SECONDS},719,,unread\n`,
  "annotations/part_000000.json": JSON.stringify([
    { url: A, title: "Tides", highlights: [{ quote: "High water", created_at: SECONDS }] },
  ]),
  "collections/boats.json": JSON.stringify({
    ...{ slug: "boats", title: "Boats", description: "", createdAt: LATER },
    items: [
      { url: A, title: "Tides", excerpt: "The page's own", note: "Mine" },
      { url: C, title: "Buoys", excerpt: "", note: null },
    ],
  }),
};

export const omnivoreFiles = {
  "metadata_0_to_20.json": JSON.stringify(omnivore, null, 2),
  "content/tides-1.html": `<div><a href="${C}">A link in the article</a></div>`,
  "highlights/tides-1.md": "> High water\n> at noon \n\n#to check #moon\n\nMine\n\n> Low water ",
};
