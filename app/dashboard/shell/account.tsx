// Who is signed in, and whose items are shown.
import { UserRound } from "lucide-react";
import { useEffect } from "react";
import { usePathname } from "wouter/use-browser-location";
import { changeParams, useParams } from "../address.js";
import { chooseOwner, chosenOwner, isOwnerInAddress } from "../api/owner.js";
import { useOwners, useServer } from "../api/server.js";
import { describeRights } from "../words/rights.js";

export function SignedIn() {
  const { needsToken, caller } = useServer();
  if (!needsToken) return null;
  return (
    <div className="signed-in" title={describeRights(caller)}>
      <UserRound />
      <p>
        <span className="unseen">Signed in as </span>
        <strong className="clipped">{caller.name ?? "Operator"}</strong>
        {!caller.isOperator && <span className="clipped faint">{describeRights(caller)}</span>}
      </p>
    </div>
  );
}

/** Links within the dashboard leave the owner out. It is put back, so that a reload or a bookmark keeps it. */
function useOwnerInAddress(): void {
  const isMissing = useParams().owner === undefined;
  const path = usePathname();
  useEffect(() => {
    if (chosenOwner !== null && isMissing && isOwnerInAddress(path))
      changeParams({ owner: chosenOwner }, { replace: true });
  }, [isMissing, path]);
}

export function OwnerChoice() {
  useOwnerInAddress();
  const owners = [...new Set([...useOwners(), ...(chosenOwner === null ? [] : [chosenOwner])])].sort();
  if (owners.length < 2 && chosenOwner === null) return null;
  return (
    <select
      className="owner-choice"
      aria-label="Owner"
      title="Whose items are shown. What you save goes to the chosen owner."
      value={chosenOwner ?? ""}
      onChange={({ target }) => chooseOwner(target.value || null)}
    >
      <option value="">All owners</option>
      {owners.map((owner) => (
        <option key={owner} value={owner}>
          {owner}
        </option>
      ))}
    </select>
  );
}
