// The one place where observers are registered. Every process that defines the steps imports it, as does the reaper.
import { logObserver, registerObservers, webhookObserver } from "../index.js";

const { INTAKE_WEBHOOK_URL: url, INTAKE_WEBHOOK_SECRET: secret = "" } = process.env;

registerObservers(
  {
    log: logObserver,
    ...(url && { webhook: webhookObserver({ url, secret }) }),
  },
  { ownTasks: false },
);
