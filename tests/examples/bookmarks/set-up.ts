import { migrate, mirrorStatus } from "intake";

await migrate();
await mirrorStatus({
  table: "bookmarks",
  reason: "problem",
  title: "title",
  existing: {
    task: "read-link",
    payload: { itemId: "id", userId: "user_id", url: "url" },
    owner: "user_id",
    since: "saved_at",
  },
});
