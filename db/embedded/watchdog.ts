// A thread that keeps in touch with the parent, because the main thread may be deep in a statement. It echoes the
// parent's pings, and ends the process when the parent is gone.
import { Socket } from "node:net";

const parent = new Socket({ fd: 4 });
// An error is followed by "close".
parent.on("error", () => {}).on("close", () => process.kill(process.pid, "SIGKILL"));
parent.pipe(parent);
