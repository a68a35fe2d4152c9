import type { TokenView } from "../../access/schemas.js";

export const describeRights = ({ owner, readOnly }: Pick<TokenView, "owner" | "readOnly">) =>
  `${readOnly ? "Read-only · " : ""}${owner === null ? "Everyone's items" : `Items of ${owner}`}`;
