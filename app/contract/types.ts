// The types of the API's replies, from where they are made. No code comes with them.

export type { Kind } from "../../db/content/facts.js";
export type { Range } from "../../db/content/hits.js";
export type { ListedTag } from "../../db/content/tag-list.js";
export type { TagSettings } from "../../db/content/tag-settings.js";
export type { AttemptError, Disposition, Health, ItemEvent, REASONS, Settings, Skipped } from "../../trigger/index.js";
export type { failuresSchema, outcomesSchema } from "../server/api/failure-routes.js";
export type { ownersSchema, serverSchema, statsSchema } from "../server/api/operating-routes.js";
export type { selectionSchema } from "../server/api/selection.js";
export type { TagChange } from "../server/items/labels.js";
export type { Page } from "../server/items/read.js";
export type { Retagged } from "../server/items/tagging.js";
export type { Overview } from "../server/settings-overview.js";
