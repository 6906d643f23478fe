import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { parseListen, readConfig } from "../../runtime/config.ts";
import { settingsOf } from "../../schemas/config.ts";
import { InputError } from "../../schemas/errors.ts";
import { VERSION } from "../../schemas/version.ts";

const dir = mkdtempSync(join(tmpdir(), "kerf-config-"));
const path = join(dir, "kerf.yaml");
afterAll(() => rmSync(dir, { recursive: true }));

function read(content) {
  writeFileSync(path, content);
  return readConfig(path);
}

test("by default Kerf observes, and listens on loopback", async () => {
  expect(await readConfig(undefined)).toMatchObject({ mode: "observe", listen: "127.0.0.1:8080" });
});

test.each(["", "\n", "# All defaults.\n", "---\n", "{}", "poolDefaults:\n  # emptyAfter: 2m\n"])(
  "%j gives the defaults",
  async (text) => {
    expect(await read(text)).toEqual(await readConfig(undefined));
  },
);

test.each([
  ["YAML", "poolDefaults:\n  emptyAfter: 2m\n"],
  ["JSON", '{"poolDefaults": {"emptyAfter": "2m"}}'],
  ["a byte-order mark and CRLF", "\uFEFFpoolDefaults:\r\n  emptyAfter: 2m\r\n"],
  ["UTF-16", Buffer.from("\uFEFFpoolDefaults:\n  emptyAfter: 2m\n", "utf16le")],
])("reads %s", async (_, content) => {
  expect(settingsOf(await read(content)).poolDefaults).toMatchObject({
    emptyAfter: 120_000,
    unusedAfter: 60_000,
    buyAhead: "auto",
    steerScaleDown: "on",
    timezone: "UTC",
  });
});

test.each([
  ["mode: active", "mode"],
  ["loglevel: debug", "loglevel"],
  ["logRetentionDays: 0", "logRetentionDays"],
  ["poolDefaults: { emptyAfter: 1d }", "poolDefaults.emptyAfter"],
  ["poolDefaults: { timezone: Mars/Olympus }", "poolDefaults.timezone"],
  ["poolDefaults: { pause: everything }", "poolDefaults.pause"],
  ["mode: manage\nmode: observe", "duplicate"],
  ["mode: manage\n---\nmode: observe", "document"],
])("refuses %j, naming the file and the cause", async (text, cause) => {
  const error = await read(text).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(path);
  expect(error.message).toContain(cause);
});

test("names a file that is missing", async () => {
  await expect(readConfig(join(dir, "none.yaml"))).rejects.toThrow(/none\.yaml: no such file/);
});

test.each([
  ["0.0.0.0:80", "0.0.0.0", 80],
  [":8080", "127.0.0.1", 8080],
  ["[::1]:0", "::1", 0],
])("listens on %s", (text, host, port) => {
  expect(parseListen(text)).toEqual({ host, port });
});

test.each(["8080", "localhost", "localhost:65536", "::1:80", "http://localhost:80"])(
  "refuses to listen on %s",
  (text) => {
    expect(() => parseListen(text)).toThrow(InputError);
  },
);

test("the version in decisions is the package's", () => {
  expect(VERSION).toBe(JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")).version);
});

test("a non-breaking space is named", async () => {
  await expect(read("poolDefaults:\n  emptyAfter:\u00a01m\n  surge: never\n")).rejects.toThrow(
    "line 2 has a non-breaking space",
  );
});
