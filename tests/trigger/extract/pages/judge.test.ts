import { describe, expect, test } from "vitest";
import { readOriginals } from "../../../../trigger/extract/pages/read-originals.js";
import { RefusedPage } from "../../../../trigger/extract/pages/refusal.js";

const SITE = "https://valley.example";
const PROSE = `<p>${"The keepers talk about honey when the pear trees flower. ".repeat(4)}</p>`.repeat(8);
const SCRIPT = '<script src="/main.js"></script>';
const PASSWORD = '<form><input name="user"><input type="password"><button>Go</button></form>';
const BANNER = '<div id="cookie-bar"><p>We use cookies to count visits.</p><button>Accept all</button></div>';
const meta = (name, content) => `<meta property="${name}" content="${content}">`;
const titled = (title, body = "") => `<title>${title} | Valley Post</title><main><h1>${title}</h1>${body}</main>`;
const framed = (body) =>
  `<nav><a href="/">Home</a> <a href="/login">Sign in</a></nav>${body}<footer>© Valley Post.</footer>`;

const PITCH = `<p>${"Valley Post has brought the news of the valley to its readers since 1904. ".repeat(3)}</p>`;
const heavilyFramed = (body) =>
  `<div class="navbar"><p>Free delivery this week!</p></div>${body}<div class="site-footer">${PITCH.repeat(5)}</div>${SCRIPT}`;

function originalOf(markup, { from = "/news/spring-among-the-hives", to = from, type = "text/html" } = {}) {
  const [requestedUrl, url] = [from, to].map((path) => new URL(path, SITE).href);
  return { bytes: Buffer.from(markup), contentType: `${type}; charset=utf-8`, url, requestedUrl };
}

function verdict(markup, way?) {
  try {
    readOriginals([originalOf(markup, way)]);
    return "read";
  } catch (error) {
    if (error instanceof RefusedPage) return `${error.reason}: ${error.message}`;
    throw error;
  }
}

test("a refusal names its cause and where the link ended up, and the page can be kept anyway", () => {
  const original = originalOf(titled("Sign in", PASSWORD), { to: "https://id.example/login?next=1" });
  expect(() => readOriginals([original])).toThrow(
    expect.objectContaining({
      name: "PermanentStepError:source_blocked",
      message:
        "id.example showed a sign-in page in place of the content. The link ended up at https://id.example/login?next=1",
      original,
    }),
  );
  expect(readOriginals([original], { keepAnyway: true }).text).toContain("Sign in");
});

describe("a sign-in page is refused", () => {
  test.each([
    "Sign in",
    "Log in to your account",
    "Anmelden",
    "Connexion",
    "Iniciar sesión",
    "Вход",
    "ログイン",
    "登录",
    "로그인",
  ])("when it is called %s", (title) =>
    expect(verdict(framed(titled(title, PASSWORD)))).toMatch(/^source_blocked.*sign-in/),
  );

  test.each([
    ["in any language", titled("Kirjaudu", PASSWORD), { to: "/users/sign_in?next=1" }],
    [
      "with no name, after a redirect",
      `<title>Valley</title><p>Good to see you.</p>${PASSWORD}`,
      { to: "/gate?next=%2Fnews" },
    ],
    ["when scripts draw it", `<div id="root"></div>${SCRIPT}`, { to: "https://accounts.example/v3" }],
    ["when the link is led to a bare form", titled("Valley Portal", PASSWORD), { to: "https://id.example/u?state=1" }],
    ["beside long terms", titled("Login", PASSWORD + PROSE), { to: "/login" }],
    ["under a long footer", heavilyFramed(`<h1>Sign in</h1>${PASSWORD}`), {}],
    ["in place of a post", titled("Hives", "<p>You must be logged in to view this page.</p>"), {}],
  ])("%s", (_, markup, way) => expect(verdict(markup, way)).toMatch(/^source_blocked.*sign-in/));
});

test.each([
  [
    titled("Before you continue", "<p>We use cookies and data to measure audiences.</p><button>Accept all</button>"),
    {},
  ],
  [
    titled(
      "Valley",
      "<p>Wir und unsere Partner verwenden Cookies, um Werbung zu zeigen.</p><button>Zustimmen</button>",
    ),
    {},
  ],
  [
    titled("Valley", '<p>Nous utilisons des cookies pour la publicité.</p><input type="submit" value="Tout accepter">'),
    {},
  ],
  [titled("Evästeet", "<p>Käytämme evästeitä.</p><button>Hyväksy</button>"), { to: "https://consent.example/?to=1" }],
  [titled("Cookies", "<p>Choose how we may use cookies.</p><button>OK</button>"), { to: "/cookies?return=/news" }],
])("a consent page is refused (%#)", (markup, way) => {
  expect(verdict(markup, way)).toMatch(/^source_blocked.*consent to cookies/);
});

describe('"not found" under status 200 is refused', () => {
  test.each([
    "404",
    "Error 404 (Not Found)",
    "Oops! That page can’t be found.",
    "Sorry, this page isn't available",
    "Seite nicht gefunden",
    "Erreur 404 : page introuvable",
    "Página no encontrada",
    "Pagina non trovata",
    "Страница не найдена",
    "ページが見つかりません",
    "页面不存在",
  ])("when it is called %s", (title) => {
    expect(verdict(framed(titled(title, '<a href="/">Back</a>')))).toMatch(/^source_not_found.*not found/);
  });

  test.each([
    [titled("Lost?", "<p>The page you are looking for might have been removed or is no longer available.</p>"), {}],
    [titled("Page not found", `<p>We could not find that page.</p><h2>Our best stories</h2>${PROSE}`), {}],
    [heavilyFramed('<h2>Page not found</h2><a href="/">Back</a>'), {}],
    [
      meta("og:type", "product") + meta("og:image", "/logo.png") + titled("404", "<p>We could not find that page.</p>"),
      {},
    ],
    [titled("Hukassa"), { to: "/404.html" }],
    ["404 page not found\n", { type: "text/plain" }],
  ])("by what else it says (%#)", (markup, way) => {
    expect(verdict(markup, way)).toMatch(/^source_not_found.*not found/);
  });
});

test.each([
  "<title>valley.example</title><h1>This domain is for sale</h1>",
  `<title>Valley.example is for sale | Names</title>${PROSE}`,
  '<title>valley.example</title><header>Diese Domain steht zum Verkauf!</header><a href="/a">Honey</a>',
  "<title>valley.example</title><p>Interested? The domain valley.example may be for sale.</p>",
  "<title>valley.example</title><p>This domain name is registered and parked free.</p>",
  "<title>Valley.example - This website is for sale!</title><p>Your first source for all of the information.</p>",
  "<title>Welcome to nginx!</title><p>The web server is installed.</p>",
])("a parked domain is refused (%#)", (markup) => {
  expect(verdict(markup)).toMatch(/^source_not_found.*parked/);
});

test.each([
  { to: "/" },
  { to: "https://www.valley.example/en-gb/?utm_source=gone" },
  { to: "https://buyer.example/index.html" },
  { from: "/?p=12", to: "/" },
  { from: "/2019/05/hives.html", to: "https://buyer.example/" },
  { to: "/news/" },
])("an article that is sent to the home page is refused (%j)", (way) => {
  expect(verdict(titled("The latest", PROSE), way)).toMatch(/^source_not_found.*home page/);
});

test.each([
  `<title>App</title><noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>${SCRIPT}`,
  `<title>App</title>${meta("description", "A site made with a framework.")}<app-root>Loading…</app-root>${SCRIPT}`,
  `<title>App</title><p>Bitte aktivieren Sie JavaScript.</p>${SCRIPT}`,
  `${meta("og:type", "article")}${meta("og:description", "Bees in April.")}${framed('<div id="__next"></div>')}${SCRIPT}`,
  `<title>App</title>${framed("<main></main>")}${BANNER}${SCRIPT}`,
  `<title>App</title><div id="app"><img src="/splash.png"></div><noscript>Please enable JavaScript.</noscript>${SCRIPT}`,
  heavilyFramed('<div id="app"></div>'),
  heavilyFramed("<main></main>"),
  heavilyFramed("<main><h1>Orders</h1><p>Loading your orders, which may take a moment…</p></main>"),
  `<div id="app"></div><p>© 2024 Valley Post. All rights reserved.</p><p>Please update your browser.</p>${SCRIPT}`,
  `<p>Join us at the fair!</p><noscript>Please enable JavaScript.</noscript><div id="root"></div>${SCRIPT}`,
  `<title>Shop</title><div>Free delivery on all orders until Sunday, to any address in the valley!</div><div id="app"></div>${SCRIPT}`,
  "<script>location.href = '/elsewhere'</script>",
])("a shell for scripts is refused (%#)", (markup) => {
  expect(verdict(markup)).toMatch(/^needs_browser/);
});

test.each(["503 Service Unavailable", "403 Forbidden", "Error establishing a database connection"])(
  "a server's page called %s is refused under status 200",
  (title) => expect(verdict(`<title>${title}</title><h1>${title}</h1>`)).toMatch(/^source_rejected.*an error/),
);

test.each(["", " \r\n", "<html><head><title>Untitled</title></head><body></body></html>"])(
  "the reply %j is empty",
  (body) => {
    expect(verdict(body)).toMatch(/^unsupported_content.*empty/);
  },
);

test.each([
  [
    "a short page",
    `${titled("Tides", "<p>High water is at six.</p>")}<noscript>Enable JavaScript.</noscript>${SCRIPT}`,
  ],
  ["a page of one word", `<title>Is it raining?</title><h1>No</h1>${SCRIPT}`],
  [
    "a short page with a sign-in box and a banner",
    `<aside>${PASSWORD}</aside>${titled("Tides", "<p>At six.</p>")}${BANNER}`,
  ],
  ["a short page in a long frame", heavilyFramed('<h2>Tides</h2><p>High water is at six.</p><div id="app"></div>')],
  [
    "a page whose wrapper is named like a footer",
    `<title>Tides</title><div class="sticky-footer"><h2>Tides</h2><p>At six.</p></div><div id="app"></div>${SCRIPT}`,
  ],
  ["a picture", `<title>Strip 12</title><img src="/strip-12.png">${SCRIPT}`],
  [
    "a picture with a caption, beside a widget",
    `<title>Strip 12</title><img src="/strip-12.png"><p>The bees go on strike.</p><div id="app"></div>${SCRIPT}`,
  ],
  ["a frame", '<title>Map</title><iframe src="/map"></iframe>'],
  ["a list of links in a menu", `<nav><a href="/a">My lamps</a><a href="/b">My stools</a></nav>${SCRIPT}`],
  [
    "a video",
    `${meta("og:type", "video.other")}${meta("og:title", "404")}${meta("og:image", "/a.jpg")}<div id="app"></div>${SCRIPT}`,
  ],
  [
    "a song",
    `${meta("og:audio", "/a.mp3")}${meta("og:title", "Hum")}${meta("og:image", "/a.jpg")}<div id="app"></div>${SCRIPT}`,
  ],
  [
    "a product",
    `${meta("og:type", "product")}${meta("og:title", "Lamp")}${meta("og:price:amount", "9")}<div id="app"></div>${SCRIPT}`,
  ],
  ["an article called 404 Not Found", titled("404 Not Found", PROSE)],
  [
    "a reference page on a status",
    titled(
      "404 Not Found",
      `<p>${"The server cannot find the resource, so the link is called broken. ".repeat(2)}</p>`,
    ),
    { from: "/status/404" },
  ],
  ["a post on choosing a name", titled("Get this domain name right", "<p>Choosing is hard.</p>")],
  [
    "a short page with a newsletter's box, after a redirect",
    `${titled("Tides", "<p>At six.</p>")}<footer><input type="email"></footer>`,
    { to: "/tides?redirected=1" },
  ],
  ["a short question about an error", titled("Why do I get page not found?", "<p>It says 404 after each deploy.</p>")],
  ["an article on signing in", `${titled("Sign in with a passkey", PROSE)}${PASSWORD}`],
  ["a short help page on signing in", titled("Log in to your account", "<p>Choose your name from the list.</p>")],
  [
    "a short post that asks commenters to sign in",
    titled("Tides", "<p>At six.</p><p>You must be logged in to post a comment.</p>"),
  ],
  ["an article on parked domains", titled("This domain is for sale", PROSE)],
  ["a recipe for cookies", titled("Oat cookies", "<p>Use a spoon to drop the cookies on a tray.</p>") + BANNER],
  ["a cookie policy", titled("Cookie policy", "<p>We use cookies to remember your basket.</p>") + BANNER],
  [
    "a note on JavaScript",
    titled("Tip", "<p>You need to enable JavaScript in the settings.</p><p>It is under Content.</p>") + SCRIPT,
  ],
  ["a sign-in page that was asked for", titled("Sign in", PASSWORD), { from: "/login" }],
  [
    "a short link to a story on consent",
    titled("Fined", "<p>It asked for none.</p>") + BANNER,
    { to: "/news/cookie-consent-fine" },
  ],
  ["a subject of two letters", titled("Robots", PROSE), { to: "/ai/" }],
  ["an article that moved", titled("Hives", PROSE), { to: "/?p=12" }],
  ["a thread that moved", titled("Hives", PROSE), { from: "/viewtopic.php?t=1", to: "/index.php?topic=1.0" }],
  ["a place on the home page", titled("The latest", PROSE), { from: "http://valley.example/#/about", to: "/" }],
  ["a home page by another name", titled("The latest", PROSE), { from: "/en/index.php", to: "/" }],
  ["a short link to a home page", titled("The latest", PROSE), { from: "https://short.example/x7Yq", to: "/" }],
  ["a page that moved to its own site", titled("Spring among the hives", PROSE), { to: "https://hives.example/" }],
])("%s is read", (_, markup, way = {}) => {
  expect(verdict(markup, way)).toBe("read");
});
