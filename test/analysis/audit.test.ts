import { expect, test } from "vitest";
import { Directory } from "../../analysis/directory.ts";
import { parseWhen, resolveWhen } from "../../analysis/time.ts";
import { periodOf } from "../../analysis/views/audit.ts";
import { DUE, EXAMPLE, importedHistory, json, kerf } from "../cli/support.ts";

const at = (time) => Date.parse(`2027-01-04T${time}Z`);

test.each([
  ["2027-01-04 09:11:25", "09:11:25"],
  ["2027-01-04 09:11:25 UTC", "09:11:25"],
  ["2027-01-04T09:11:25.120Z", "09:11:25.120"],
  ["2027-01-04 10:11:25+01:00", "09:11:25"],
  ["2027-01-04 09:11", "09:11:00"],
  ["2027-01-04", "00:00:00"],
  ["09:11:25", "09:11:25"],
  ["9:11", "09:11:00"],
  ["00:00", "00:00:00"],
])("%s is a time, in UTC", (text, time) => {
  expect(resolveWhen(parseWhen("since", text), at("23:00:00"))).toBe(at(time));
});

test.each(["25:00:00", "09:61", "2027-02-30 09:00:00", "2027-01-0409:00", "9", "UTC", ""])("%j is no time", (text) => {
  expect(() => parseWhen("since", text)).toThrow("is not a time");
});

const span = { first: "2027-01-04T08:00:00Z", last: "2027-01-05T12:00:00Z" };

test("since counts from the moment on show", () => {
  const until = "2027-01-04T09:30:00Z";
  expect(periodOf({ since: "-10m", until }, span)).toEqual({ sinceMs: at("09:20:00"), untilMs: at("09:30:00") });
  expect(periodOf({ since: "09:11:25", until }, span).sinceMs).toBe(at("09:11:25"));
  expect(() => periodOf({ since: "09:40", until }, span)).toThrow(
    `2027-01-04T09:40:00Z is after the end of the search, ${until}`,
  );
});

test("two relative times both count from the log's end", () => {
  expect(periodOf({ since: "-27h", until: "-26h" }, span)).toEqual({
    sinceMs: at("09:00:00"),
    untilMs: at("10:00:00"),
  });
});

test("a short name that fits two nodes is refused with both", () => {
  const directory = new Directory();
  for (const name of [
    "ip-10-0-0-4.ec2.internal",
    "ip-10-0-0-4.us-west-2.compute.internal",
    "ip-10-0-0-41.ec2.internal",
  ])
    directory.add({ type: "NodeAdded", data: { name }, seq: 2, atMs: 0 });
  expect(() => directory.fullNameOf("ip-10-0-0-4")).toThrow(
    "ip-10-0-0-4.ec2.internal and ip-10-0-0-4.us-west-2.compute.internal",
  );
  expect([directory.fullNameOf("ip-10-0-0-41"), directory.fullNameOf("ip-10-0-0")]).toEqual([
    "ip-10-0-0-41.ec2.internal",
    undefined,
  ]);
});

test("kerf log takes names and times as the dashboard prints them", async () => {
  const log = await importedHistory();
  const records = async (node, since) => (await kerf(["log", log, "--node", node, "--since", since])).stdout;
  const wanted = await records(DUE, "2027-01-04T09:10:00Z");
  expect(wanted).toContain("NodeRemoved");
  expect(wanted).not.toContain("NodeAdded");
  expect(await records("ip-10-0-1-12", "09:10:00")).toBe(wanted);
  expect(await records("node/ip-10-0-1-12", "2027-01-04 09:10:00")).toBe(wanted);
});

test("kerf explain takes a node's short name", async () => {
  expect(await json("explain", "ip-10-0-1-12", EXAMPLE)).toMatchObject({ name: DUE });
});
