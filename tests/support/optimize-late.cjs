// Preloaded into the tests' processes. Most of them end within seconds, long before optimizing their code, or the WASM of
// Postgres or PDFium, would have paid for itself. With this, V8 optimizes only a function that has run for a good while.
const { setFlagsFromString } = require("node:v8");

setFlagsFromString("--wasm-tiering-budget=1000000000");
// Later versions do not know this flag, and have a cheaper compiler for such code.
if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=2000000");
