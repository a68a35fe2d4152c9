// The sizes that uploads and downloads share. The dashboard imports this file too, so it imports nothing.

export const MEGABYTE = 1024 * 1024;

export const MAX_FILE_MEGABYTES = 100;
export const MAX_FILE_BYTES = MAX_FILE_MEGABYTES * MEGABYTE;
export const FILE_TOO_LARGE = `The file is larger than the limit of ${MAX_FILE_MEGABYTES} MB.`;

/** Of a web page, and of a file of text, Markdown or HTML. */
export const MAX_PAGE_MEGABYTES = 20;

/** Enough to tell a file's type. */
export const HEAD_BYTES = 4100;
