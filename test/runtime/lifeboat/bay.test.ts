import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { FolderBay, voyageId } from "../../../runtime/lifeboat/bay.ts";
import { voyagesOn } from "../../../runtime/lifeboat/notes.ts";
import { DAY } from "../../../schemas/values/time.ts";
import { tempFolder } from "../../log/support.ts";

test("removes the oldest logs past the cap, but none whose gap is unrecorded, and nothing that is not its own", async () => {
  const folder = tempFolder();
  const ids = [1, 2, 3, 4].map((day) => voyageId(day * DAY, "process"));
  for (const name of [...ids, "notes"]) {
    mkdirSync(join(folder, "prod", name), { recursive: true });
    writeFileSync(join(folder, "prod", name, "segment"), Buffer.alloc(400));
  }
  await new FolderBay(folder, { cluster: "prod", maxBytes: 1000, warn() {} }).makeRoom([ids[0]]);
  expect(readdirSync(join(folder, "prod")).sort()).toEqual([ids[0], ids[2], ids[3], "notes"]);
});

test("warns at the start of a folder that cannot be made, and makes none", async () => {
  const [folder, warn] = [tempFolder(), vi.fn()];
  await new FolderBay(join(folder, "new"), { cluster: "prod", maxBytes: 1, warn }).check();
  expect([readdirSync(folder), warn.mock.calls]).toEqual([[], []]);
  writeFileSync(join(folder, "file"), "");
  await new FolderBay(join(folder, "file"), { cluster: "prod", maxBytes: 1, warn }).check();
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("lifeboatFolder"));
});

test.each(["{", "7", JSON.stringify([{ id: "../..", host: "", location: "", sinceMs: 0, launchedAtMs: 0 }])])(
  "a note on the Lease that reads %s names no lifeboat",
  (note) => expect(voyagesOn({ notes: { "kerf.dev/lifeboats": note } })).toEqual([]),
);
