// Preloaded into the tests' processes. Most of them end within seconds, long before optimizing the WASM of Postgres or
// PDFium would have paid for itself. With this, V8 optimizes only a function that has run for some tenths of a second.
require("node:v8").setFlagsFromString("--wasm-tiering-budget=1000000000");
