import { useMutation } from "@tanstack/react-query";
import { Check, Copy, Plus } from "lucide-react";
import { useId, useRef, useState } from "react";
import type { NewTokenView, TokenView } from "../../contract/access.js";
import { get, send } from "../api/client.js";
import { useLive } from "../api/live.js";
import { useOwners, useServer } from "../api/server.js";
import { Ago } from "../parts/ago.js";
import { Button } from "../parts/button.js";
import { Dialog, FormDialog } from "../parts/dialog.js";
import { describeRights } from "../words/rights.js";

export function Tokens() {
  const { needsToken } = useServer();
  const [isAdding, setAdding] = useState(false);
  const { data } = useLive(["tokens"], (signal) => get<{ tokens: TokenView[] }>("/api/tokens", signal), {
    everyMs: 10_000,
  });
  const tokens = data?.tokens ?? [];

  return (
    <section className="panel divided" aria-label="Tokens">
      <div className="padded token">
        <div>
          <h2>Tokens</h2>
          <p className="faint">
            {needsToken
              ? "One for each person, device or script. A token with an owner has a private library."
              : "Intake asks nobody for a token. To give each person a private library, set INTAKE_TOKEN and start it again."}
          </p>
        </div>
        {needsToken && (
          <Button icon={Plus} onPress={() => setAdding(true)}>
            New token
          </Button>
        )}
      </div>
      {tokens.length > 0 && (
        <ul className="divided">
          {tokens.map((token) => (
            <TokenRow key={token.id} token={token} />
          ))}
        </ul>
      )}
      {isAdding && <NewToken tokens={tokens} onClose={() => setAdding(false)} />}
    </section>
  );
}

function TokenRow({ token }: { token: TokenView }) {
  const [isAsking, setAsking] = useState(false);
  const close = () => setAsking(false);
  const revoke = useMutation({
    mutationFn: () => send("DELETE", `/api/tokens/${token.id}`),
    onSuccess: close,
    meta: { showsOwnError: true },
  });
  return (
    <li className="padded token">
      <div>
        <h3>{token.name}</h3>
        <p className="faint">
          {describeRights(token)} · Made <Ago time={token.createdAt} /> ·{" "}
          {token.lastUsedAt ? "Last used " : "Never used"}
          {token.lastUsedAt && <Ago time={token.lastUsedAt} />}
        </p>
      </div>
      <Button look="small" label={`Revoke ${token.name}`} onPress={() => setAsking(true)}>
        Revoke…
      </Button>
      {isAsking && (
        <FormDialog
          title={`Revoke “${token.name}”?`}
          action="Revoke"
          isDestructive
          state={revoke}
          onSubmit={() => revoke.mutate()}
          onClose={close}
        >
          <p>It stops working at once, and every browser that signed in with it is signed out. No item is deleted.</p>
        </FormDialog>
      )}
    </li>
  );
}

function NewToken({ tokens, onClose }: { tokens: TokenView[]; onClose: () => void }) {
  const id = useId();
  const owners = new Set([...useOwners(), ...tokens.flatMap(({ owner }) => owner ?? [])]);
  const make = useMutation({
    mutationFn: (fields: FormData) =>
      send<NewTokenView>("POST", "/api/tokens", {
        name: fields.get("name"),
        owner: fields.get("owner") || null,
        readOnly: fields.has("readOnly"),
      }),
    meta: { showsOwnError: true },
  });
  if (make.data) return <MadeToken made={make.data.body} onClose={onClose} />;

  return (
    <FormDialog title="New token" action="Make the token" state={make} onSubmit={make.mutate} onClose={onClose}>
      <label className="field">
        Name
        <input name="name" required maxLength={200} placeholder="What it is for, such as Phone" autoComplete="off" />
      </label>
      <div className="section">
        <label className="field">
          Owner
          <input
            name="owner"
            maxLength={200}
            list={`${id}-owners`}
            aria-describedby={id}
            autoComplete="off"
            autoCapitalize="off"
          />
        </label>
        <datalist id={`${id}-owners`}>
          {[...owners].map((owner) => (
            <option key={owner} value={owner} />
          ))}
        </datalist>
        <p id={id} className="faint">
          It sees only this owner's items. A new name starts a new library. With none, it sees everyone's.
        </p>
      </div>
      <label className="check">
        <input type="checkbox" name="readOnly" /> Read-only
      </label>
    </FormDialog>
  );
}

function MadeToken({ made, onClose }: { made: NewTokenView; onClose: () => void }) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [isCopied, setCopied] = useState(false);
  function copy() {
    field.current?.select();
    // `navigator.clipboard` is missing over plain http, as on a home network.
    setCopied(document.execCommand("copy"));
  }
  return (
    <Dialog title={`The token for “${made.name}”`} onClose={onClose}>
      <div className="stack">
        <p>Keep it now: it is not shown again. Sign in with it, or send it as a bearer token.</p>
        <textarea ref={field} className="mono" aria-label="Token" readOnly rows={3} value={made.token} />
        <div className="row end">
          <Button icon={isCopied ? Check : Copy} onPress={copy}>
            {isCopied ? "Copied" : "Copy"}
          </Button>
          <Button look="primary" onPress={onClose}>
            Done
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
