import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";

/** One DER value: its tag, its length and its content. */
function der(tag: number, ...parts: Buffer[]) {
  const content = Buffer.concat(parts);
  const size = content.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), content]);
}

const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
const objectId = (hex: string) => der(0x06, Buffer.from(hex, "hex"));

const nameOf = (name: string) => sequence(der(0x31, sequence(objectId("550403"), der(0x0c, Buffer.from(name)))));
const TRUE = der(0x01, Buffer.of(0xff));
const IS_AUTHORITY = der(0xa3, sequence(sequence(objectId("551d13"), TRUE, der(0x04, sequence(TRUE)))));

/** A key and a certificate for `name`, signed by `issuer` or else by itself. Node has no call that makes one. */
export function certificate(name = "localhost", issuer?: { name: string; key: string }) {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const key = String(privateKey.export({ type: "pkcs8", format: "pem" }));
  const signer = issuer ?? { name, key };
  const ecdsaWithSha256 = sequence(objectId("2a8648ce3d040302"));
  const claims = sequence(
    der(0xa0, der(0x02, Buffer.of(2))),
    der(0x02, Buffer.of(1)),
    ecdsaWithSha256,
    nameOf(signer.name),
    sequence(der(0x17, Buffer.from("200101000000Z")), der(0x17, Buffer.from("490101000000Z"))),
    nameOf(name),
    publicKey.export({ type: "spki", format: "der" }),
    IS_AUTHORITY,
  );
  const signed = sequence(claims, ecdsaWithSha256, der(0x03, Buffer.of(0), sign("sha256", claims, signer.key)));
  return { name, key, cert: new X509Certificate(signed).toString() };
}

export const selfSigned = () => certificate();
