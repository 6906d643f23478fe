// Runs the benchmarks in bench/, each in a process of its own: all of them, or those named. Flags are handed on.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";

const FOLDER = join(import.meta.dirname, "../bench");
// No benchmark may reach AWS or its metadata service, whatever the machine's own settings are.
const env = {
  ...process.env,
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_REGION: "us-east-1",
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
};

// play.js takes a scenario and a controller's command, and up to an hour.
const files = readdirSync(FOLDER).filter((file) => file.endsWith(".js") && file !== "play.js");
const known = files.map((file) => basename(file, ".js"));
const words = process.argv.slice(2);
const firstFlag = words.findIndex((word) => word.startsWith("--"));
const named = firstFlag < 0 ? words : words.slice(0, firstFlag);
const flags = words.slice(named.length);
const unknown = named.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`There is no benchmark named ${unknown.join(" or ")}. There are: ${known.join(", ")}.`);
  console.error("To play a scenario against a controller, run node bench/play.js (docs/design/benchmark.md).");
  process.exit(2);
}

const failed = (named.length > 0 ? named : known).filter((name) => {
  console.log(`\n==> ${name}`);
  return spawnSync(process.execPath, [join(FOLDER, `${name}.js`), ...flags], { stdio: "inherit", env }).status !== 0;
});
if (failed.length > 0) {
  console.error(`\nFailed, or missed a target: ${failed.join(", ")}`);
  process.exitCode = 1;
}
