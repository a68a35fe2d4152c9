import { lookup } from "node:dns";
import { once } from "node:events";
import { connect, isIP, type LookupFunction, type Socket } from "node:net";
import { StepError } from "../../library/failures.js";
import { afterAwake } from "../awake-timer.js";
import { mayFetch, parseAllowedRanges } from "./addresses.js";
import { networkFailure, SafeFetchError } from "./errors.js";
import { isUnknownHost } from "./name-server.js";

const CONNECT_TIMEOUT_MS = 15_000;

/** A URL's host as sockets want it: an IPv6 address has no brackets. */
export function socketHost(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

/** The only way out to the network. The address that was checked is the one dialled, so DNS cannot swap it. */
export async function guardedConnect(url: URL, signal: AbortSignal | undefined): Promise<Socket> {
  signal?.throwIfAborted();
  const host = socketHost(url);
  const allowed = parseAllowedRanges(process.env.INTAKE_FETCH_ALLOW);
  const refusal = () =>
    new SafeFetchError(
      "fetch_refused",
      `${url.hostname} is not a public address. To fetch from it, add its range to INTAKE_FETCH_ALLOW.`,
    );
  // Node skips the look-up for a host that is already an address.
  if (isIP(host) && !mayFetch(host, allowed)) throw refusal();

  const guardedLookup: LookupFunction = (name, options, done) =>
    lookup(name, { ...options, all: true }, (error, found) => {
      const usable = error ? [] : found.filter(({ address }) => mayFetch(address, allowed));
      done(error ?? (usable.length > 0 ? null : refusal()), usable);
    });
  const socket = connect({
    host,
    port: Number(url.port || (url.protocol === "https:" ? 443 : 80)),
    lookup: guardedLookup,
    autoSelectFamily: true,
    // Node's 250 ms gives up on a distant host's only working address.
    autoSelectFamilyAttemptTimeout: 2500,
  });
  const giveUp = () => {
    const cause = new DOMException("The connection timed out.", "TimeoutError");
    socket.destroy(new StepError("source_unreachable", `${url.hostname} did not answer.`, { cause }));
  };
  const cancelTimer = afterAwake(CONNECT_TIMEOUT_MS, giveUp);
  try {
    await once(socket, "connect", { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    signal?.throwIfAborted();
    if (Object(error).code === "ENOTFOUND" && !(await isUnknownHost(host))) {
      throw new StepError("source_unreachable", `${url.hostname} could not be looked up.`, { cause: error });
    }
    throw networkFailure(url.hostname, error);
  } finally {
    cancelTimer();
  }
}
