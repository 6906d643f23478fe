import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { EXAMPLE, kerf, scratch } from "./support.ts";

test.each([
  [[], "Usage: kerf"],
  [["plam"], "Did you mean plan?"],
  [["plan"], "missing required argument 'source'"],
  [["plan", EXAMPLE, "-o", "yaml"], "Allowed choices are text, json"],
  [["plan", "nowhere.yaml"], "nowhere.yaml: no such file"],
  [["plan", EXAMPLE, "--at", "2027-01-04T09:00:00"], "has no time zone"],
  [["plan", EXAMPLE, "--at", "2027-02-30T09:00:00Z"], "is not a time"],
  [["plan", EXAMPLE, "--at", "-"], "is not a time"],
  [["plan", EXAMPLE, "--at", "2h"], "is not a time"],
  [["plan", EXAMPLE, "--prices", EXAMPLE], "must be one JSON object"],
  [["explain", "ip-10-0-1-13.ec2.interal", EXAMPLE], "The nearest are ip-10-0-1-13.ec2.internal,"],
  [["explain", "constructor", EXAMPLE], 'named "constructor"'],
  [["import", EXAMPLE], "required option '--log"],
  [["log", EXAMPLE], "kerf import"],
  [["replay", "nowhere"], "There is no log at nowhere"],
  [["simulate", "spik"], "Built in are: batch, burst,"],
  [["simulate", "nowhere.yaml"], "nowhere.yaml: no such file"],
  [["simulate", "idle", "--seed", "1.5"], "must be a whole number"],
  [["demo", "--listen", "8080"], "is not HOST:PORT"],
  [["run", "--mode", "act"], "Allowed choices are observe, manage"],
])("kerf %j exits 2 with the cause", async (args, cause) => {
  const { status, stdout, stderr } = await kerf(args);
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toContain(cause);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("every command has examples", async () => {
  const commands = (await kerf(["--help"])).stdout.split("Commands:")[1].match(/(?<=^ {2})(?!help|kerf)[a-z][a-z-]+/gm);
  expect(commands.length).toBeGreaterThanOrEqual(18);
  for (const command of commands)
    expect((await kerf([command, "--help"])).stdout).toMatch(new RegExp(`Examples:\\n.*kerf ${command}`));
});

test("prints the package's version", async () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(await kerf(["--version"])).toEqual({ status: 0, stdout: `${version}\n`, stderr: "" });
});

test("catalog says that it needs a region, and writes nothing", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  for (const name of ["AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE"]) vi.stubEnv(name, undefined);
  for (const name of ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"]) vi.stubEnv(name, scratch("none"));
  const out = scratch("catalog.json");
  const { status, stderr } = await kerf(["catalog", "--out", out]);
  expect([status, existsSync(out)]).toEqual([2, false]);
  expect(stderr).toContain("needs an AWS region and credentials");
});
