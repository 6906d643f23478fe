import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-days", "2"];

/** Makes `NAME.crt` and `NAME.key` in `dir` with openssl, and `NAME.pem` with both. Without an issuer it is a CA. */
export function issue(dir: string, name: string, { issuer = "", passphrase = "" } = {}) {
  const [cert, key, both] = [join(dir, `${name}.crt`), join(dir, `${name}.key`), join(dir, `${name}.pem`)];
  const signing = ["-CA", join(dir, `${issuer}.crt`), "-CAkey", join(dir, `${issuer}.key`)];
  const leaf = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"];
  const args = [
    ...["req", "-x509", ...NEW_KEY, "-subj", `/CN=${name}`, "-out", cert, "-keyout", key],
    ...(passphrase ? ["-passout", `pass:${passphrase}`] : ["-nodes"]),
    ...(issuer ? [...signing, ...leaf] : []),
  ];
  execFileSync("openssl", args, { stdio: "pipe" });
  writeFileSync(both, Buffer.concat([readFileSync(key), readFileSync(cert)]));
  return { cert, key, both };
}
