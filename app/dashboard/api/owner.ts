// The owner that the whole dashboard is narrowed to. It is fixed while the page lives, so no list of one owner's can
// linger under another's name.
import { readParams, withParams } from "../address.js";

/** On /add, the parameters may be those of a link that was not percent-encoded. */
export const isOwnerInAddress = (path: string) => path !== "/add";

export const chosenOwner = (isOwnerInAddress(location.pathname) && readParams(location.search).owner) || null;

export function chooseOwner(owner: string | null): void {
  const staysOnPage = !/^\/(items\/|add)/.test(location.pathname);
  location.assign(
    staysOnPage ? withParams(location.pathname, { ...readParams(location.search), owner }) : withParams("/", { owner }),
  );
}

/** These are about the server, or about one thing that is named by its id. */
const NOT_BY_OWNER = /^\/api\/(server|owners|settings|tokens|holds|items\/|imports\/)/;

export function narrowed(path: string): string {
  if (chosenOwner === null || NOT_BY_OWNER.test(path)) return path;
  return `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams({ owner: chosenOwner })}`;
}
