export const content = /* sql */ `
DROP TABLE "intake"."origins" CASCADE;
`;
