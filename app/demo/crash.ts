// Preloaded into the demo's workers. The one that gets this header in a reply dies on the spot, with no hook run.
import { subscribe } from "node:diagnostics_channel";
import type { Socket } from "node:net";

export const CRASH_HEADER = "x-demo-crash";

subscribe("net.client.socket", (message) => {
  const { socket } = message as { socket: Socket };
  const push = socket.push.bind(socket);
  // A listener for "data" would take the bytes from the socket's own reader.
  socket.push = (chunk: Buffer | null) => {
    if (chunk?.includes(`\r\n${CRASH_HEADER}:`)) process.kill(process.pid, "SIGKILL");
    return push(chunk);
  };
});
