export default /* sql */ `
DROP TABLE "intake"."origins" CASCADE;
`;
