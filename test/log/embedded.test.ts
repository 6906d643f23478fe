import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, rmSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Fenced } from "../../log/log.ts";
import { logContract } from "./contract.ts";
import { keyframe, notes, range, readAll, segmentsOf, seqsFrom, tempFolder, testLog } from "./support.ts";

logContract(() => {
  const folder = join(tempFolder(), "not", "yet");
  return () => testLog(folder);
});

test("one holder at a time, with an ID that survives a restart but not a copy", async () => {
  const [folder, copy] = [tempFolder(), tempFolder()];
  const [first, second] = [await testLog(folder), await testLog(folder)];
  const id = await first.lock();
  await expect(second.lock()).rejects.toThrow(Fenced);
  await expect(second.openWriter()).rejects.toThrow(Fenced);
  await first.close();
  expect(await second.lock()).toBe(id);
  cpSync(folder, copy, { recursive: true });
  expect(await (await testLog(copy)).lock()).not.toBe(id);
});

test("another process's lock holds until it is killed, and not a moment longer", async () => {
  const folder = tempFolder();
  const script = `const fd = require("fs").openSync(process.argv[1], "a");
    console.log(require("fs-native-extensions").tryLock(fd)); process.stdin.resume();`;
  const holder = spawn(process.execPath, ["-e", script, join(folder, "kerf.lock")]);
  onTestFinished(() => void holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  const log = await testLog(folder);
  await expect(log.openWriter()).rejects.toThrow(Fenced);
  holder.kill("SIGKILL");
  await once(holder, "exit");
  expect((await log.openWriter()).epoch).toBe(1);
});

test("a writer whose lock was taken cannot append", async () => {
  const folder = tempFolder();
  const log = await testLog(folder);
  const deposed = await log.openWriter();
  await deposed.append(notes(1), 1);
  rmSync(join(folder, "kerf.lock"));
  const successor = await (await testLog(folder)).openWriter();
  await expect(deposed.append(notes(1), 2)).rejects.toThrow(Fenced);
  await expect(log.openWriter()).rejects.toThrow(Fenced);
  await successor.append(notes(1), 3);
  expect((await readAll(log)).map(({ epoch }) => epoch)).toEqual([1, 2]);
});

test("a full disk ends the writer, and a new one recovers, with a follower none the worse", async () => {
  const folder = tempFolder();
  const warn = vi.fn();
  const log = await testLog(folder, { warn });
  const writer = await log.openWriter();
  await writer.append(notes(1), 1);
  const probe = await open(segmentsOf(folder)[0]);
  await probe.close();
  const spy = vi.spyOn(Object.getPrototypeOf(probe), "appendFile").mockImplementationOnce(async function (bytes) {
    await this.write(bytes.subarray(0, -20));
    throw new Error("ENOSPC: no space left on device");
  });
  onTestFinished(() => spy.mockRestore());
  await expect(writer.append(notes(2, "partly"), 2)).rejects.toThrow(`${folder}: ENOSPC`);
  await expect(writer.append(notes(1), 2)).rejects.toThrow("ENOSPC");

  const [stop, seen] = [new AbortController(), []];
  const following = readAll(log, { follow: true, signal: stop.signal }, seen);
  await vi.waitFor(() => expect(seen).toHaveLength(2), 30_000);
  await (await log.openWriter()).append(notes(1, "after"), 3);
  await vi.waitFor(() => expect(seen).toHaveLength(3), 30_000);
  stop.abort();
  expect((await following).map(({ data }) => data.key)).toEqual(["node-0", "partly-0", "after-0"]);
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("torn last line"));
});

test("the size cap drops up to a complete keyframe, and never the newest or what follows", async () => {
  const folder = tempFolder();
  const log = await testLog(folder, { maxBytes: 20_000 });
  const writer = await log.openWriter();
  const size = () => segmentsOf(folder).reduce((sum, path) => sum + statSync(path).size, 0);
  await writer.append(notes(150), 1);
  expect(await seqsFrom(log)).toEqual(range(1, 150));

  let newest = 0;
  for (let round = 0; round < 8; round++) {
    await writer.append([...keyframe(writer.head.seq).slice(0, -1), ...notes(5)], 2);
    newest = writer.head.seq + 1;
    await writer.append([...keyframe(writer.head.seq), ...notes(15)], 2);
    expect(size()).toBeLessThanOrEqual(20_000);
    const types = (await readAll(log)).slice(0, 3).map(({ type }) => type);
    expect(types).toEqual(["KeyframeStarted", "KeyframeChunk", "KeyframeEnded"]);
  }
  expect(size()).toBeGreaterThan(10_000);
  await writer.append([...notes(150), ...keyframe(0).slice(0, -1)], 3);
  expect(await seqsFrom(log)).toEqual(range(newest, writer.head.seq));
  expect(readFileSync(segmentsOf(folder).at(-1), "utf8").split("\n")[0]).toContain("KeyframeStarted");
  await expect(seqsFrom(log, { afterSeq: 5 })).rejects.toThrow(`records 6 to ${newest - 1} are missing`);
});

test("a full disk costs the older half of the log, and never the newest keyframe", async () => {
  const warn = vi.fn();
  const log = await testLog(tempFolder(), { warn });
  const first = await log.openWriter();
  for (let round = 0; round < 4; round++) await first.append([...keyframe(first.head.seq), ...notes(7)], 1);
  const probe = await open(segmentsOf(log.location)[0]);
  await probe.close();
  const full = Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" });
  const spy = vi.spyOn(Object.getPrototypeOf(probe), "appendFile").mockRejectedValue(full);
  onTestFinished(() => spy.mockRestore());

  for (let attempt = 0; attempt < 3; attempt++)
    await expect((await log.openWriter()).append(notes(1), 2)).rejects.toThrow("ENOSPC");
  expect(await seqsFrom(log)).toEqual(range(31, 40));
  expect(warn).toHaveBeenCalledWith(expect.stringContaining("The disk is full"));
});
