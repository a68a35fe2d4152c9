export const content = /* sql */ `
CREATE TABLE "intake"."tag_settings" (
	"owner" text PRIMARY KEY NOT NULL,
	"own_only" boolean NOT NULL
);
`;
