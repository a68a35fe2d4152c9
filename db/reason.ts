/** Reasons end up in error names, metric labels and URLs, so they are plain words. */
export const REASON_PATTERN = /^[a-z][a-z0-9_]{0,63}$/;
