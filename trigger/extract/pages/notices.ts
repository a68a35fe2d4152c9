// What sites say in place of the content, in the major languages. judge.ts decides when to believe it.
import { alternatives, mentions, openings, phrases } from "./phrases.js";

/** What comes before the statement in "Oops! Error 404: page not found". */
const APOLOGY = new RegExp(
  `^[¿¡]?(?:(?:${alternatives(`
  (?:wh)?oo+ps, uh.?oh, oh no, (?:we.re |we are )?sorry(?:.{0,2}but)?, unfortunately, hm+, o?ups, hoppla, leider, (?:es )?tut uns leid,
  entschuldigung, désolée?s?, lo sentimos, vaya, desculpe, ops, spiacenti, ci dispiace, helaas, niestety, przepraszamy, üzgünüz, maaf,
  извините, к сожалению, упс, 抱歉, 很抱歉, 对不起, 申し訳(?:ございません|ありません)が?, 죄송합니다, عذرا.?,
  (?:http )?(?:error|fehler|erreur|erro|errore|fout|błąd|hata|ошибка|エラー|错误)? ?4(?:04|10)(?: error|-fehler)?, error`)})[\\s,.!:：，、。！()–—-]*)+`,
  "i",
);

const MISSING = alternatives(`
  (?:(?:the |this |that )?(?:requested )?(?:page|article|post|file|content|document|video|product|story|url|resource) )?(?:was )?not found,
  (?:the |this |that )?(?:page|article|post|content|video|story) (?:does(?: not|n.t) exist|no longer exists|(?:can.?(?:no)?t|could(?: not|n.t)) be found),
  (?:the |this |that )?(?:page|article|post|content|video|story) (?:is(?: not|n.t| no longer) available|(?:is )?unavailable|has been (?:removed|deleted)),
  (?:we )?(?:can.?(?:no)?t|could(?: not|n.t)) find (?:that|this|the) page, nothing (?:was )?found, no such page, site not found,
  (?:(?:die |diese )?seite |artikel )?(?:wurde |konnte )?(?:leider )?nicht gefunden(?: werden)?, (?:die |diese )?seite existiert (?:leider )?nicht(?: mehr)?,
  (?:cette |la )?page (?:est )?(?:introuvable|non trouvée|inexistante|n.existe (?:pas|plus)),
  (?:esta |la |a )?página (?:no|não) (?:foi )?(?:encontrada|existe|disponible), no se (?:ha encontrado|encontró|encuentra) la página,
  pagina (?:non trovata|inesistente|niet gevonden), nie znaleziono strony, strona nie (?:istnieje|została znaleziona), stránka nenalezena,
  sidan (?:hittades inte|kunde inte hittas), sayfa bulunamadı, halaman tidak ditemukan, không tìm thấy trang,
  (?:такая )?страница не (?:найдена|существует), сторінку не знайдено, (?:お探しの)?ページ[はが]見つかりません(?:でした)?,
  (?:[页頁]面|[网網][页頁])(?:不存在|未找到|没有找到|找不到)了?, 找不到(?:该|此)?(?:[页頁]面|[网網][页頁]), 페이지를 찾을 수 없(?:습니다|음),
  الصفحة غير موجودة, (?:पेज|पृष्ठ) नहीं मिला`);

/** A status with nothing but apologies around it says the same. */
function afterApology(statement: RegExp): Pick<RegExp, "test"> {
  return {
    test(text) {
      const rest = text.replace(APOLOGY, "");
      return rest ? statement.test(rest) : text.includes("404");
    },
  };
}

export const NOT_FOUND = {
  heading: afterApology(phrases(`(?:${MISSING})(?:[ (–-]+(?:error )?404)?\\)?`)),
  sentence: afterApology(
    openings(`
    (?:${MISSING})(?:[.!。！]|$),
    (?:it (?:seems|looks like) )?(?:the|this|that) (?:requested )?(?:page|article|content|url|post) .{0,50}(?:not|n.t|no longer) (?:be |been )?(?:found|exists?|available),
    (?:it (?:seems|looks like) )?we (?:can.?(?:no)?t|could(?: not|n.t)|were unable to) (?:seem to )?find (?:(?:the|that|this) (?:page|article)|what you),
    (?:konnte )?die (?:von ihnen )?(?:gesuchte|angeforderte|gewünschte|aufgerufene) seite .{0,40}nicht,
    la page (?:que vous \\S+|demandée) .{0,30}(?:n.existe|introuvable), la página (?:que|solicitada).{0,40} no (?:existe|se|está),
    a página (?:que|solicitada).{0,40} não (?:existe|foi|está), la pagina (?:che|richiesta).{0,40} non (?:esiste|è),
    de pagina die .{0,40}(?:bestaat niet|niet gevonden), запрашиваемая (?:вами )?страница не,
    (?:お探しの|指定された)(?:ページ|記事).{0,30}(?:見つかりません|存在しません), [您你].{0,3}(?:访问|訪問|查找|请求)的[页頁]面.{0,10}(?:不存在|找不到),
    요청하신 페이지를 찾을 수`),
  ),
  address: /\/(?:404|(?:page-?)?not[-_]?found|error[-_/]?404)(?:\.\w+|\/)?$/i,
};

/** What a server calls its own page for another error. */
export const ERROR = phrases(`
  (?:(?:http |error )?[45]\\d\\d\\W{1,3})?(?:forbidden|unauthorized|internal server error|bad gateway|service (?:temporarily )?unavailable|gateway time.?out|too many requests),
  410\\W{1,3}gone, error establishing a database connection, (?:(?:web)?site (?:is )?)?(?:down for|under) maintenance`);

const DOMAIN = "[\\w-]+(?:\\.[\\w-]+)+";

export const PARKED = openings(`
  (?:(?:this|the) (?:premium )?domain(?: name)?(?: ${DOMAIN})?|this website|${DOMAIN}) (?:is|may be|might be|has) (?:now |currently |been |registered and )?(?:for sale|available for (?:sale|purchase)|parked|expired),
  (?:buy|purchase|get|inquire about) this domain(?: name| now| today)?\\W*$, the owner of ${DOMAIN} is offering it for sale,
  domain (?:name )?(?:is )?(?:for sale|parked|expired)\\W*$, parked domain\\W*$, this (?:web ?)?(?:page|site) is parked,
  this (?:account|website) has been suspended, welcome to nginx\\W*$, apache2 \\w+ default page,
  (?:diese|die) domain(?: ${DOMAIN})? (?:steht zum verkauf|ist (?:zu verkaufen|geparkt)|kann .{0,20}erworben|kaufen), ${DOMAIN} steht zum verkauf,
  (?:ce|le) (?:nom de )?domaine(?: ${DOMAIN})? est (?:à vendre|en vente|parqué), (?:este|el|o) dom[ií]nio(?: ${DOMAIN})? (?:está (?:en venta|a la venta|à venda)|se vende),
  (?:questo|il) dominio(?: ${DOMAIN})? è in vendita, (?:deze|dit) domein(?:naam)? is (?:te koop|gereserveerd|geparkeerd), (?:ta )?domena (?:jest )?na sprzedaż,
  (?:этот )?домен(?: ${DOMAIN})? (?:прода[её]тся|припаркован), срок регистрации домена ист[её]к, bu (?:alan adı|domain) satılık,
  このドメイン[はを].{0,10}(?:販売|売り|購入), [此该本該]?域名.{0,6}(?:出售|转让|已过期), 이 도메인은 판매`);

const SIGN_IN_WORDS = alternatives(`
  (?:sign|log)[ -]?(?:in|on), single sign.on, anmeld(?:en|ung), einloggen, connexion, se connecter, connectez-vous, identifiez-vous, s.identifier,
  inici(?:ar|a|o de) sesión, acceder, entrar, (?:fazer|faça) login, iniciar sessão, accedi, inloggen, aanmelden, zaloguj(?: się)?, logowanie, logga in,
  giriş(?: yap)?, masuk, đăng nhập, вход, войти, авторизация, ログイン, サインイン, 登[录錄入], 로그인, تسجيل الدخول`);

export const SIGN_IN = {
  heading: phrases(`
    (?:please |bitte |\\S+ )?(?:${SIGN_IN_WORDS})(?: required| erforderlich| (?:to|into|or|with|bei|oder|à|ou|en|a|o|no|в) .{1,40})?,
    authentication required, members only, welcome back`),
  sentence: openings(`
    (?:please |you (?:must|need to|have to) (?:be )?)?(?:sign|log)(?:ged|ed)?[ -]?in (?:or [\\w ]{1,20} )?to (?:continue|view|see|read|access),
    this (?:content|page|post|site) is password.protected, (?:bitte )?melden sie sich an. um .{0,40}(?:fortzufahren|sehen|lesen),
    sie müssen (?:angemeldet|eingeloggt) sein. um .{0,40}(?:sehen|lesen), (?:veuillez vous connecter|connectez-vous) pour (?:continuer|accéder|voir|lire),
    inici[ae] sesión para (?:continuar|ver|acceder|leer), faça login para (?:continuar|ver|acessar), accedi per (?:continuare|vedere|leggere),
    войдите. чтобы (?:продолжить|увидеть|просмотреть), ログインしてください, ログインが必要です, 请先?登录后(?:查看|继续|访问), 로그인이 필요`),
  /** A parameter that says where to go back to. */
  wayBack: /[?&][\w-]*(?:next|return|redir|continue|dest|callback|goto)[\w-]*=/i,
  address:
    /^(?:login|signin|auth|sso|accounts?|idp)\.|[/_=](?:(?:wp-|service|user)?(?:log|sign)[-_]?(?:in|on)|auth(?:wall|orize|enticate)?|sso|saml2?|sessions?\/new|anmeld(?:en|ung)|connexion)(?:\.\w+)?(?:[/&]|$)/i,
};

export const CONSENT = {
  heading: phrases(`
    before you (?:continue|go on).*, we (?:value|respect|care about) your privacy, your privacy(?: choices| matters| is important.*)?,
    (?:cookie|privacy) (?:consent|settings|preferences|wall|gate), consent(?: required)?, (?:we|this (?:web)?site) uses? cookies,
    bevor (?:sie|du) .*(?:fortf[aä]hr|weiter).*, (?:cookie|datenschutz|privatsphäre).?einstellungen, ihre privatsphäre.*, avant (?:de continuer|d.accéder).*,
    antes de (?:continuar|ir a).*, prima di (?:continuare|procedere).*, voordat je (?:verdergaat|doorgaat).*, zanim przejdziesz.*,
    прежде чем (?:продолжить|перейти).*, .*に移動する前に, 続行する前に, .{0,6}继续.{0,12}之前`),
  /** More than the word "cookies", which a recipe has too. */
  talk: mentions(`
    (?:us(?:e|es|ing)|verwende[nt]|nutz(?:en|t)|setz(?:en|t)|utilis\\S+|utiliza\\S*|usa(?:mos)?|utilizz\\S+|gebruik\\S*|używ\\S+|использу\\S+) .{0,40}cookie,
    cookies? (?:and|und|et|y|e|en|i) (?:similar|other|data|ähnlich|andere|des|autres|tecnolog|datos|dados|vergelijkbare|podobn),
    cookies? ?(?:を使用|를 사용), 使用 ?cookie, çerez, your consent, personali[sz]ed (?:ads|advertising|content), einwilligung, werbung und tracking,
    consentement, consentimi?ento, toestemming, (?:access|store) information on (?:a|your) device`),
  button: openings(`
    (?:yes. )?(?:i )?(?:accept|agree|consent), allow (?:all|cookies), (?:alle[sn]? )?(?:cookies )?(?:akzeptieren|zustimmen|annehmen), (?:ich stimme zu|einverstanden),
    (?:tout |j.)?accepter?, acept(?:ar|o), aceit(?:ar|o), accett[ao], (?:alles )?accepteren, akkoord, (?:za)?akceptuj, zgadzam, godkänn, (?:tümünü )?kabul,
    принять, соглас, (?:すべて)?に?同意, (?:全部)?接受, (?:모두 )?(?:동의|수락)`),
  address:
    /(?:^|[./])(?:(?:\w{1,20}-?)?consent|(?:cookie|privacy)[-_]?(?:wall|gate)|myprivacy|zustimmung|gdpr)(?:[./]|$)/i,
  subject: /cookie|privacy|datenschutz|confidentialit|privacidad|gdpr|dsgvo|consent/i,
};

/** What a page says whatever else it holds. */
export const SMALL_PRINT = mentions(`
  ^(?:copyright )?©, all rights reserved, alle rechte vorbehalten, tous droits réservés, todos los derechos reservados,
  browser is (?:not supported|out of date|outdated), (?:unsupported|outdated) browser, (?:update|upgrade) your browser`);

/** What stands in a page until its scripts have run. */
export const PLACEHOLDER = mentions(`
  (?:enabl|requir|need|activ|aktivier|habilit|abilit|attiv|turn on|disabled|without|włącz|включ).{0,60}javascript,
  javascript.{0,40}(?:enabl|requir|disabl|not available|turned|activ|aktivier|benötigt|erforderlich|nécessaire|requis|habilit|abilit|schakel|有効|启用|활성|включ|отключ),
  启用.{0,3}javascript, ^\\{\\{.*\\}\\}$`);

export const LOADING = openings(`
  (?:loading|please wait|redirecting|wird geladen|lädt|chargement|cargando|carregando|caricamento|laden|ładowanie|загрузка|読み込み中|加载中|로딩)(?:[^\\d:]{0,20}|.{0,60}(?:…|\\.{3}))$`);
