import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { expect, test } from "vitest";
import { mskRegionOf } from "../../../log/kafka/msk-iam.ts";
import { securityOf } from "../../../log/kafka/security.ts";
import { openLog } from "../../../log/open.ts";
import { InputError } from "../../../schemas/errors.ts";
import { tempFolder } from "../support.ts";

const SECRET = "hunter2";
const SCRAM = { SASL: "scram-sha-512", USERNAME: "kerf" };
const CERTIFICATE = Buffer.from(rootCertificates[0]);

/** A value that is bytes goes into a file, which the variable then names. */
function envOf(settings) {
  const folder = tempFolder();
  const entries = Object.entries(settings).map(([name, value]) => {
    if (typeof value !== "string") writeFileSync(join(folder, name), value);
    return [`KERF_KAFKA_${name}`, typeof value === "string" ? value : join(folder, name)];
  });
  return Object.fromEntries(entries);
}

test("without settings, or with empty ones, Kafka is reached in plain text", () => {
  expect(securityOf([], envOf({ TLS: "", CA_FILE: "", SASL: "", PASSWORD: "" }))).toEqual({});
});

test.each([
  ["as echo saves it", Buffer.from(" pä ss\n")],
  ["as Notepad saves it", Buffer.from("\ufeff pä ss\r\n")],
  ["as PowerShell saves it", Buffer.from("\ufeff pä ss\r\n", "utf16le")],
])("reads a password file %s", (_how, bytes) => {
  expect(securityOf([], envOf({ ...SCRAM, PASSWORD_FILE: bytes })).sasl).toMatchObject({ password: " pä ss" });
});

test("a CA, or a password that would be sent as it is, turns TLS on", () => {
  expect(securityOf([], envOf({ CA_FILE: CERTIFICATE })).tls).toBeDefined();
  expect(securityOf([], envOf({ ...SCRAM, SASL: "plain", PASSWORD: SECRET })).tls).toBeDefined();
});

test.each([
  [{ TLS: SECRET }, "KERF_KAFKA_TLS must be true or false"],
  [{ TLS: "false", SASL: "aws-msk-iam" }, "KERF_KAFKA_SASL needs TLS"],
  [{ SASL: SECRET }, "KERF_KAFKA_SASL must be scram-sha-256"],
  [{ PASSWORD: SECRET }, "KERF_KAFKA_SASL must be one of"],
  [SCRAM, "needs KERF_KAFKA_USERNAME and KERF_KAFKA_PASSWORD"],
  [{ ...SCRAM, PASSWORD_FILE: Buffer.from("\n") }, "needs KERF_KAFKA_USERNAME and KERF_KAFKA_PASSWORD"],
  [{ ...SCRAM, PASSWORD_FILE: SECRET }, "KERF_KAFKA_PASSWORD_FILE names a file that cannot be read (ENOENT)"],
  [{ ...SCRAM, PASSWORD: SECRET, PASSWORD_FILE: Buffer.from(SECRET) }, "both set"],
  [{ CA_FILE: Buffer.from(SECRET) }, "KERF_KAFKA_CA_FILE names a file with no PEM certificate"],
  [{ CERT_FILE: CERTIFICATE }, "KERF_KAFKA_KEY_FILE go together"],
  [{ CERT_FILE: CERTIFICATE, KEY_FILE: Buffer.from(SECRET) }, "KERF_KAFKA_KEY_FILE cannot be used"],
  [{ SASL: "aws-msk-iam" }, "set AWS_REGION"],
])("refuses bad settings before it reaches a broker, and repeats no value: %#", async (settings, message) => {
  const options = { cluster: "prod", env: envOf(settings), warn() {} };
  const error = await openLog("kafka://127.0.0.1:9", options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain(SECRET);
});

test.each([
  ["b-1.prod.abc123.c2.kafka.eu-west-1.amazonaws.com:9098", "eu-west-1"],
  ["boot-abc123.c1.kafka-serverless.us-east-2.amazonaws.com:9098", "us-east-2"],
  ["kafka.internal:9098", "us-west-2"],
])("signs for %s in %s", (broker, region) => {
  expect(mskRegionOf([broker], { AWS_REGION: "us-west-2" })).toBe(region);
});
