import type { TokenView } from "../../contract/access.js";

export const describeRights = ({ owner, readOnly }: Pick<TokenView, "owner" | "readOnly">) =>
  `${readOnly ? "Read-only · " : ""}${owner === null ? "Everyone's items" : `Items of ${owner}`}`;
