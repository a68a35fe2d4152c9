// What sites write over and between the things that are not content, in the major languages.

import { alternatives, openings, phrases } from "./phrases.js";

const REPLY_WORDS = alternatives(`
  comments?, responses?, repl(?:y|ies), thoughts?, kommentare?, antwort(?:en)?, gedanken?, commentaires?, réponses?,
  coment[aá]rios?, respuestas?, respostas?, comment[io], rispost[ae], reacties?, komentarzy?e?, yorum(?:lar)?,
  комментари(?:й|я|ев|и), 件のコメント, コメント, 条评论, 评论, 댓글`);

/** "Comments" alone may head a chapter of a manual, so it takes a count or an invitation. */
export const REPLIES_HEADING = phrases(`
  (?:\\d+|no|one|ein|keine|un) ?(?:${REPLY_WORDS})(?: (?:on|to|zu|sur|en|em|su|op) .*)?, (?:${REPLY_WORDS}) ?\\(?\\d+\\)?,
  (?:leave|add|post|write) a (?:comment|reply).*, readers?'? (?:comments|responses), join the (?:conversation|discussion),
  (?:schreibe?|hinterlasse) einen? (?:kommentar|antwort).*, kommentar (?:verfassen|schreiben|hinterlassen).*, leserkommentare,
  laisser un commentaire.*, deja (?:un comentario|una respuesta).*, deixe (?:um comentário|uma resposta).*,
  lascia un commento.*, geef een reactie.*, dodaj komentarz.*, добавить комментарий.*, コメントを残す, 发表评论`);

/** Heads a box of other stories, of buttons, or about the author. */
const BOX_HEADING = phrases(`
  related(?: (?:posts?|articles?|stories|news|content|coverage|videos?))?, you (?:may|might)(?: also)? (?:like|enjoy|be interested in).*,
  (?:recent|latest|popular|similar|recommended|more|top) (?:posts|articles|stories|news), most (?:read|popular), recommended for you,
  read (?:next|more|also), also read, don.t miss, share(?: this(?: \\w+)?)?, like this, about the authors?, follow us,
  (?:subscribe to|sign up (?:for|to)|join) our newsletter,
  (?:ähnliche|verwandte|weitere|neueste|letzte) (?:beiträge|artikel|themen|meldungen|nachrichten|posts), mehr zum thema, (?:auch )?zum thema,
  (?:das )?könnte (?:sie|dich|dir|ihnen|euch) (?:auch |ebenfalls )?(?:interessieren|gefallen), auch interessant, lesen sie auch,
  meistgelesen, teilen(?: mit)?, (?:artikel|beitrag) teilen, gefällt mir, über (?:den autor|die autorin),
  articles? (?:similaires?|liés?|connexes?|récents), (?:[àa] )?lire (?:aussi|également), sur le même (?:sujet|thème), vous aimerez aussi, partager,
  à propos de l.auteur, (?:artículos|noticias|entradas|artigos|notícias|posts) relacionad[oa]s, (?:también )?te puede interesar,
  (?:lee|lea) también, compartir, comparte esto, sobre (?:el|o) autor, (?:leia|veja) (?:também|mais), você (?:também )?pode gostar.*, compartilhe,
  articoli correlati, leggi anche, potrebbe interessarti.*, condividi, gerelateerde (?:artikelen|berichten), lees ook,
  (?:czytaj|zobacz|przeczytaj) (?:także|też|również), podobne (?:artykuły|wpisy), читайте также, похожие (?:статьи|записи|новости), по теме,
  поделиться, 関連記事, あわせて読みたい, 相[关關](?:文章|阅读|新闻|推荐), 推荐阅读, 관련 ?기사`);

/** Whether a line heads a box or the replies. A lone word such as "Share" over a sentence heads a chapter. */
export function headsBox(line: string, next = ""): boolean {
  if (line.length > 150) return false;
  return REPLIES_HEADING.test(line) || (BOX_HEADING.test(line) && !(/^\w+$/.test(line) && next.endsWith(".")));
}

/** A line that is no part of the article in which it stands. */
export const STRAY_LINE = phrases(`
  advert(?:isement|ising)?s?, sponsored(?: content| links)?, (?:story|article) continues (?:below|after).*, continue reading(?: below)?,
  loading, (?:image|photo|slide) \\d+ of \\d+, share (?:this )?on \\w+, anzeige, werbung, wird geladen, publicité, publicidade?, pubblicità,
  continua (?:após|depois d)a publicidade, advertentie, reklama, реклама, 広告, スポンサーリンク, 广告, 광고`);

/** Opens a line that points to another story, or that lists the article's tags. */
export const POINTER = openings(
  `(?:${alternatives(`
  related(?: \\w+)?, read (?:more|also|next), also read, more, tags?, tagged(?: with)?, filed under, posted in, categor(?:y|ies|ía|ia|ías|ias),
  (?:lesen sie|lies) auch, auch interessant, mehr zum thema, schlagw(?:örter|orte), kategorien?, (?:[àa] )?lire aussi, mots.clés, étiquettes,
  (?:lee|lea) también, etiquetas, (?:leia|veja) (?:também|mais), leggi anche, lees ook, (?:czytaj|zobacz) (?:także|też), читайте также, теги`)}) ?[:：]`,
);

/** Heads a list of links that is part of the article. */
export const SOURCES_HEADING = phrases(`
  sources?, references, (?:external |useful )?links, further reading, resources, downloads, quellen?, weblinks, weiterführende links, literatur,
  références, liens externes, fuentes?, fontes?, refer[eê]ncias, enlaces externos, font[ei], bronnen, źródła, источники, ссылки, 参考(?:文献|资料)?, 出典`);
