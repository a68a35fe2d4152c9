// Only the first 4,000 characters of each of these were searched. The server indexes the marked items again.
export const content = /* sql */ `
UPDATE "intake"."contents" SET "terms_version" = 0
WHERE greatest(octet_length("note"), octet_length("url"), octet_length("tags"::text), octet_length("facts" ->> 'description')) > 4000;
`;
