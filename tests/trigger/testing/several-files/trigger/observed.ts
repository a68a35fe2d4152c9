import { registerObservers } from "intake";

registerObservers({ pager: { onFailed: () => {} } }, { ownTasks: false });
