// What a card and an item's page have in common.
import {
  BookOpen,
  Box,
  Clock,
  FileText,
  Globe,
  Image,
  Link2,
  LoaderCircle,
  type LucideIcon,
  Newspaper,
  RotateCw,
  ShoppingBag,
  Video,
} from "lucide-react";
import { Link } from "wouter";
import type { CardView } from "../../contract/items.js";
import type { Kind } from "../../contract/types.js";
import { withParams } from "../address.js";
import { useClaim } from "../api/item-changes.js";
import { useLastStats } from "../api/server.js";
import { HoldActions } from "../failures/holds.js";
import { describeActivity } from "../words/activity.js";
import { useNow } from "../words/clock.js";
import { KIND_NAMES } from "../words/naming.js";
import { Button } from "./button.js";

const KIND_ICONS: Record<Kind, LucideIcon> = {
  article: Newspaper,
  product: ShoppingBag,
  book: BookOpen,
  video: Video,
  webpage: Globe,
  image: Image,
  document: FileText,
};

export function KindIcon({ card: { kind, hasContent } }: { card: CardView }) {
  if (!kind) return hasContent ? <Link2 /> : <Box />;
  const Icon = KIND_ICONS[kind];
  return <Icon role="img" aria-label={KIND_NAMES[kind]} />;
}

export function Activity({ card }: { card: CardView }) {
  const { headline, detail, isMoving, heldBy } = describeActivity(card, useNow(), useLastStats()?.engine);
  return (
    <div className="state">
      {isMoving ? <LoaderCircle className="spin" /> : <Clock />}
      <strong>{headline}</strong>
      {detail && <p>{detail}</p>}
      {heldBy && <HoldActions dependency={heldBy} />}
      {card.progress && <progress aria-label="Pages read" value={card.progress.pagesRead} max={card.progress.pages} />}
    </div>
  );
}

export function RetryButton({ id, look, isIconOnly }: { id: string; look: string; isIconOnly?: boolean }) {
  const retry = useClaim(id, "retry");
  return (
    <Button icon={RotateCw} look={look} label="Retry" isBusy={retry.isPending} onPress={retry.mutate}>
      {!isIconOnly && "Retry"}
    </Button>
  );
}

export function Tags({ tags, tabIndex }: { tags: string[]; tabIndex?: number }) {
  return (
    <div className="tags">
      {tags.map((tag) => (
        <Link key={tag} href={withParams("/", { tag })} className="tag" tabIndex={tabIndex}>
          {tag}
        </Link>
      ))}
    </div>
  );
}
