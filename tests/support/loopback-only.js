// Preloaded into the processes that tests start, so that no saved link and no default of the SDK can reach out.
// To them, every name but localhost is unknown, and every address but loopback is unreachable.
import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import net from "node:net";

const isLocal = (host) => /^(localhost|127\.[\d.]+|::1?|0\.0\.0\.0)$/.test(host);
const failure = (code, host) => Object.assign(new Error(`${code} ${host}: tests stay on loopback`), { code });

const { lookup } = dns;
dns.lookup = (host, ...rest) =>
  isLocal(host) ? lookup(host, ...rest) : process.nextTick(rest.at(-1), failure("ENOTFOUND", host));
dns.promises.Resolver.prototype.resolve4 = (host) => Promise.reject(failure("ENOTFOUND", host));
syncBuiltinESMExports();

const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = first?.host ?? second;
  if (typeof host !== "string" || !net.isIP(host) || isLocal(host)) return connect.apply(this, args);
  process.nextTick(() => this.destroy(failure("ENETUNREACH", host)));
  return this;
};
