// A thread that ends the process when its parent is gone. The main thread may be deep in a statement and never notice.
import { Socket } from "node:net";

new Socket({ fd: 0, writable: false }).on("close", () => process.kill(process.pid, "SIGKILL")).resume();
