import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { DUE, EXAMPLE, IDLE, importedHistory, json, kerf, scratch } from "./support.ts";

test("an export is the log's own lines, and replays to the same head", async () => {
  const log = await importedHistory();
  const out = scratch("log.ndjson.gz");
  const { head } = await json("export", log, "--out", out);
  expect(`${gunzipSync(readFileSync(out))}`).toBe((await kerf(["log", log, "-o", "json"])).stdout);
  expect((await json("replay", log)).head).toEqual(head);
  expect((await json("replay", out)).head).toEqual(head);
});

test("--since starts at a keyframe, --until ends it, and either part stands alone", async () => {
  const log = await importedHistory();
  const [late, early] = [scratch("late"), scratch("early")];
  expect((await json("export", log, "--since", "-5m", "--out", late)).first.seq).toBeGreaterThan(1);
  expect((await json("export", log, "--until", "-5m", "--out", early)).head.at).toBe("2027-01-04T09:00:00Z");
  for (const part of [late, early]) expect((await json("replay", part)).ok).toBe(true);
  expect((await json("explain", DUE, late)).gone).toBe(true);
  expect((await json("explain", DUE, early)).gone).toBe(false);
});

test("an anonymized dump plans alike, and its legend finds a node again", async () => {
  const [out, legendFile] = [scratch("shared"), scratch("legend.json")];
  await json("export", EXAMPLE, "--anonymize", "--legend", legendFile, "--out", out);
  expect(readFileSync(out, "utf8")).not.toMatch(/ip-10-|shop|report-|default-b9d4m|i-0a1b2c/);
  const legend = JSON.parse(readFileSync(legendFile, "utf8"));
  const [before, after] = [await json("plan", EXAMPLE), await json("plan", out)];
  const verdicts = ({ nodes }, rename = (name) => name) =>
    nodes.map(({ name, reason, until }) => [rename(name), reason, until]);
  expect(verdicts(after)).toEqual(verdicts(before, (name) => legend[name]));
  expect(after.costPerHour).toEqual(before.costPerHour);
  const { clockMovesByOwner } = await json("explain", legend[IDLE], out);
  expect(clockMovesByOwner.at(-1)).toMatchObject({
    owner: `CronJob ${legend.shop}/${legend.report}`,
    everySeconds: 300,
  });
  expect((await json("replay", out)).ok).toBe(true);
});

test("a refused export names the cause and leaves the file as it was", async () => {
  const log = await importedHistory();
  const out = scratch("out");
  writeFileSync(out, "earlier");
  const refusals = [
    [[log, "--until", "2020-01-01T00:00:00Z", "--out", out], "begins after that"],
    [[log, "--since", "+1h", "--out", out], "ends before that"],
    [[log, "--legend", `${out}.json`, "--out", out], "goes with --anonymize"],
    [[log, "--at", "-1m", "--out", out], "--at is for dumps"],
    [[log, "--out", dirname(out)], "is a folder"],
    [[log, "--out", `${out}-missing/file`], "cannot write"],
    [[out, "--out", out], "is the source itself"],
  ];
  for (const [args, cause] of refusals)
    expect(await kerf(["export", ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(`${cause}`) });
  expect(readFileSync(out, "utf8")).toBe("earlier");
  expect(readdirSync(dirname(out))).toEqual(["out"]);
  expect(existsSync(`${out}.json`)).toBe(false);
});

test("an export that is cut off is refused, whatever is asked of it", async () => {
  const out = scratch("cut.ndjson");
  await json("export", await importedHistory(), "--out", out);
  writeFileSync(out, readFileSync(out).subarray(0, -100));
  for (const command of [["log"], ["log", "--node", DUE], ["replay"], ["explain", DUE], ["waste"], ["lint"]])
    expect(await kerf([...command, out])).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining(`${out} is cut off`),
    });
});

test("what-if gives on an export, anonymized or not, what it gives on the source", async () => {
  const [plain, hidden] = [scratch("plain.ndjson.gz"), scratch("hidden.ndjson.gz")];
  await json("export", EXAMPLE, "--out", plain);
  await json("export", EXAMPLE, "--anonymize", "--out", hidden);
  const endsOf = async (source) => {
    const { baseline, changed } = await json("what-if", source, "--set", "consolidateAfter=0s", "--until", "+3m");
    return [baseline, changed].map(({ nodesAtEnd, costPerHourAtEnd }) => ({ nodesAtEnd, costPerHourAtEnd }));
  };
  const [baseline, changed] = await endsOf(EXAMPLE);
  expect(changed.nodesAtEnd).toBeLessThan(baseline.nodesAtEnd);
  for (const source of [plain, hidden]) expect(await endsOf(source)).toEqual([baseline, changed]);
});
