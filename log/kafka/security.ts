import { readFileSync } from "node:fs";
import { X509Certificate } from "node:crypto";
import { createSecureContext, type SecureContext } from "node:tls";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { KafkaConfig } from "kafkajs";
import { InputError, messageOf, systemCodeOf } from "../../schemas/errors.ts";
import { mskIam } from "./msk-iam.ts";

const PREFIX = "KERF_KAFKA_";
const WITH_PASSWORD = ["scram-sha-256", "scram-sha-512", "plain"] as const;
const MSK_IAM = "aws-msk-iam";

export interface Security {
  tls: SecureContext | undefined;
  sasl: KafkaConfig["sasl"];
}

/** The variables, by their names without the prefix. No message repeats a value, which may be a misplaced secret. */
class Variables {
  constructor(private readonly env: NodeJS.ProcessEnv) {}

  get(name: string): string | undefined {
    return this.env[PREFIX + name] || undefined;
  }

  file(name: string): string | undefined {
    const path = this.get(name);
    if (path === undefined) return undefined;
    try {
      return legacyHookDecode(readFileSync(path));
    } catch (error) {
      throw bad(name, `names a file that cannot be read (${systemCodeOf(error) ?? "unknown cause"})`);
    }
  }

  secret(name: string): string | undefined {
    if (this.get(name) && this.get(`${name}_FILE`)) throw bad(name, `and ${PREFIX}${name}_FILE are both set: keep one`);
    return this.get(name) ?? (this.file(`${name}_FILE`)?.replace(/[\r\n]+$/, "") || undefined);
  }
}

const bad = (name: string, problem: string) => new InputError(`${PREFIX}${name} ${problem}`);

function certificateIn(variables: Variables, name: string): string | undefined {
  const pem = variables.file(name);
  try {
    // Node takes any text for a CA, and then trusts nothing.
    if (pem !== undefined) new X509Certificate(pem);
  } catch {
    throw bad(name, "names a file with no PEM certificate; a JKS or PKCS #12 store must be converted first");
  }
  return pem;
}

function tlsOf(variables: Variables): SecureContext | undefined {
  const wanted = variables.get("TLS")?.toLowerCase();
  if (wanted !== undefined && wanted !== "true" && wanted !== "false") throw bad("TLS", "must be true or false");
  const needer =
    ["CA_FILE", "CERT_FILE", "KEY_FILE"].find((name) => variables.get(name)) ??
    ([MSK_IAM, "plain"].includes(variables.get("SASL")?.toLowerCase() ?? "") ? "SASL" : undefined);
  if (wanted === "false" && needer) throw bad("TLS", `is false, but ${PREFIX}${needer} needs TLS`);
  if (wanted !== "true" && !needer) return undefined;

  const [ca, cert] = [certificateIn(variables, "CA_FILE"), certificateIn(variables, "CERT_FILE")];
  const [key, passphrase] = [variables.file("KEY_FILE"), variables.secret("KEY_PASSPHRASE")];
  if ((cert === undefined) !== (key === undefined)) throw bad("CERT_FILE", `and ${PREFIX}KEY_FILE go together`);
  try {
    if (key === "") throw new Error("the file is empty");
    return createSecureContext({ ca, cert, key, passphrase });
  } catch (error) {
    const remedy = `it must be the certificate's PEM key, with ${PREFIX}KEY_PASSPHRASE if it is encrypted`;
    throw bad("KEY_FILE", `cannot be used (${messageOf(error)}): ${remedy}`);
  }
}

function saslOf(variables: Variables, brokers: readonly string[], env: NodeJS.ProcessEnv): Security["sasl"] {
  const name = variables.get("SASL")?.toLowerCase();
  const [username, password] = [variables.secret("USERNAME"), variables.secret("PASSWORD")];
  const mechanism = WITH_PASSWORD.find((known) => known === name);
  if (mechanism) {
    if (username !== undefined && password !== undefined) return { mechanism, username, password } as Security["sasl"];
    throw bad("SASL", `is ${mechanism}, which needs ${PREFIX}USERNAME and ${PREFIX}PASSWORD, or their _FILE forms`);
  }
  if (name !== undefined && name !== MSK_IAM) throw bad("SASL", `must be ${WITH_PASSWORD.join(", ")} or ${MSK_IAM}`);
  if (username !== undefined || password !== undefined)
    throw bad("SASL", `must be one of ${WITH_PASSWORD.join(", ")} where a user name or password is set`);
  return name === undefined ? undefined : mskIam(brokers, env);
}

/** How to reach the brokers, as the environment and the files that it names say just now. */
export function securityOf(brokers: readonly string[], env: NodeJS.ProcessEnv = process.env): Security {
  const variables = new Variables(env);
  return { tls: tlsOf(variables), sasl: saslOf(variables, brokers, env) };
}
