import { connect, registerObservers } from "intake-library";

connect({ poolSize: 2 });
registerObservers({ announcer: { onEnqueued: ({ itemId }) => console.log(`Queued ${itemId}`) } });
