import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { DISK_IS_FULL, isDiskFull } from "../../../db/connection/errors.js";
import { InvalidSettingsError, isDatabaseOutage, LedgerMismatchError, log } from "../../../trigger/index.js";
import { noteDiskFull } from "../../../trigger/server.js";
import { databaseUnavailable } from "../database-watch.js";
import { Refusal } from "../refusal.js";
import { notJson } from "./routing.js";
import { unavailablePage, wantsPage } from "./sign-in-page.js";

function asRefusal(error: Error): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof InvalidSettingsError) return new Refusal(400, "invalid_request", error.message);
  if (error instanceof HTTPException && error.status === 415) return notJson();
  if (error instanceof HTTPException)
    return new Refusal(error.status, "invalid_request", error.message || "The request is invalid.");
  if (error instanceof LedgerMismatchError) return new Refusal(503, "wrong_database", error.message);
  if (isDatabaseOutage(error)) return databaseUnavailable();
  if (isDiskFull(error)) {
    noteDiskFull(error);
    return new Refusal(507, "disk_full", DISK_IS_FULL);
  }
  log.error({ err: error }, "A request failed.");
  return new Refusal(500, "internal", "Something went wrong on our side. The server's log has the details.");
}

export function replyWithError(error: Error, c: Context): Response | Promise<Response> {
  const { status, code, message } = asRefusal(error);
  // Only the sign-in and the dashboard are pages. A link into the API gets the API's error.
  if (status === 503 && wantsPage(c) && !/^\/(api\/|healthz)/.test(c.req.path)) return unavailablePage(c, message);
  return c.json({ error: { code, message } }, status);
}
