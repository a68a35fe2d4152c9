/** The number of migrations, which `npm run migration` keeps true. It stands apart, so that a run loads none of them. */
export const SCHEMA_VERSION = 18;
