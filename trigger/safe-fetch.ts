// The entry `intake/safe-fetch`. It loads neither the database nor the SDK.
export { type Fetched, SafeFetchError, type SafeFetchOptions, safeFetch } from "./extract/fetch/safe-fetch.js";
export { StepError } from "./library/failures.js";
