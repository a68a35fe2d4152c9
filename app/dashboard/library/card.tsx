import { hideUrlPasswords } from "../../contract/rules.js";
import "./card.css";
import { CircleAlert, CircleCheck, RefreshCw } from "lucide-react";
import { memo } from "react";
import { Link } from "wouter";
import type { CardView } from "../../contract/items.js";
import { FROM_LIBRARY, itemPath, withParams } from "../address.js";
import { DismissButton, RemedyButton, usePageDrop } from "../item/remedies.js";
import { Ago } from "../parts/ago.js";
import { Activity, KindIcon, RetryButton, Tags } from "../parts/item-parts.js";
import { useMayChange, useOtherOwner } from "../parts/rights.js";
import { priceOf, shortLink, sourceOf, titleOf } from "../words/naming.js";
import { counted } from "../words/numbers.js";
import { adviseOn } from "../words/reasons.js";
import { plainTags } from "../words/tags.js";
import { Marks } from "./marks.js";
import { PutBackButton } from "./trash.js";

type Props = { card: CardView };

const TAGS_SHOWN = 4;

/** `q` is the search that found it, at whose best passage the item opens. */
export const Card = memo(function Card({ card, q }: Props & { q: string | null | undefined }) {
  // A dismissed failure looks like any bookmark. Its page still says why it was not read.
  const failure = card.failure && !card.dismissed ? { ...card.failure, ...adviseOn(card.failure, card) } : undefined;
  const dropTarget = usePageDrop(card);
  const mayChange = useMayChange();
  const otherOwner = useOtherOwner(card.owner);
  const tags = plainTags(card).slice(0, TAGS_SHOWN);
  return (
    <article className="card" data-status={card.status} {...dropTarget}>
      <div className="card-body">
        <h2 dir="auto" className={card.hasContent ? undefined : "mono"}>
          <Link href={withParams(itemPath(card.id), { q })} state={FROM_LIBRARY}>
            {titleOf(card)}
          </Link>
        </h2>
        {failure && card.hasContent ? <p className="blurb long">{failure.advice}</p> : <Blurb card={card} />}
        {tags.length > 0 && !failure && !card.snippet && (
          // Four more stops a card would make tabbing slow. The filter and the item's page have the same links.
          <Tags tags={tags} tabIndex={-1} />
        )}
        <footer>
          <KindIcon card={card} />
          <span className="clipped">{sourceOf(card)}</span>
          {otherOwner && card.hasContent && (
            <span className="card-owner clipped" title={`Owner: ${otherOwner}`}>
              <span className="unseen">Owner: </span>
              {otherOwner}
            </span>
          )}
          {card.activity?.background && <RefreshCw role="img" aria-label="Being reprocessed" className="spin" />}
          {mayChange && card.trashedUntil ? (
            <PutBackButton id={card.id} look="small" />
          ) : mayChange && failure ? (
            <span className="row">
              {failure.remedy && <RemedyButton card={card} remedy={failure.remedy} look="small" isBrief />}
              <RetryButton id={card.id} look="small" isIconOnly={!!failure.remedy} />
            </span>
          ) : (
            <Ago time={card.date ?? card.createdAt} />
          )}
        </footer>
      </div>
      {failure ? (
        <div className="card-face" data-tone="bad">
          <div className="state">
            <CircleAlert role="img" aria-label="Failed" />
            <strong>{failure.headline}</strong>
            <p>{failure.message}</p>
          </div>
        </div>
      ) : (
        <Face card={card} />
      )}
      <div className="card-tools">
        <Marks card={card} />
        {mayChange && failure && !card.trashedUntil && (
          <DismissButton id={card.id} look="quiet small icon" isIconOnly />
        )}
      </div>
    </article>
  );
});

/** The top of the card: what is happening, or else the cover. */
function Face({ card }: Props) {
  if (card.status === "processing") {
    return (
      <div className="card-face" data-tone="busy">
        <Activity card={card} />
      </div>
    );
  }
  if (!card.hasContent) {
    return (
      <div className="card-face" data-tone={card.dismissed ? "plain" : "good"}>
        <div className="state">
          {card.dismissed ? <CircleAlert /> : <CircleCheck />}
          <strong>{card.dismissed ? "Failed, and dismissed" : "Completed"}</strong>
          <p>
            <Ago time={card.statusChangedAt} />
          </p>
        </div>
      </div>
    );
  }

  const pages = card.pageCount ? counted(card.pageCount, "page") : undefined;
  const badge = card.dismissed ? "Not read" : (priceOf(card) ?? pages);
  return (
    <div className="card-face cover" data-kind={card.kind} data-tint={tintOf(sourceOf(card))}>
      {card.coverUrl ? (
        <img src={card.coverUrl} alt="" decoding="async" />
      ) : (
        <p className="masthead" dir="auto">
          <KindIcon card={card} />
          <span>{card.site ?? sourceOf(card)}</span>
        </p>
      )}
      {badge && <span className="card-badge clipped">{badge}</span>}
    </div>
  );
}

/** One of six, and always the same for a site. */
const tintOf = (source: string) => [...source].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % 6;

function Blurb({ card }: Props) {
  if (!card.hasContent) {
    const owner = card.owner === "default" ? [] : [`Owner: ${card.owner}`];
    const info = Object.entries(card.info).map(([name, value]) => `${name}: ${hideUrlPasswords(value)}`);
    return <p className="blurb long lines">{[...owner, ...info, card.host].join("\n")}</p>;
  }
  if (!card.snippet) {
    return (
      <p className="blurb" dir="auto">
        {card.note ?? card.description ?? card.summary ?? (card.title && shortLink(card.url))}
      </p>
    );
  }
  return (
    <p className="blurb long" dir="auto">
      {card.snippet.map(({ text, match }, index) => (match ? <mark key={index}>{text}</mark> : text))}
    </p>
  );
}
