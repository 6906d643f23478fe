import { hash, randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { type FileHandle, open, stat } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Fenced } from "../log.ts";
import { ifPresent, LOCK_FILE, syncFolder } from "./files.ts";

interface FileLocks {
  tryLock: (fd: number) => boolean;
}

/** A lock that the kernel holds for an open file: it ends with its process, and owes nothing to process IDs. */
export class FolderLock {
  private constructor(
    private readonly path: string,
    private readonly handle: FileHandle,
    private readonly inode: bigint,
    readonly id: string,
  ) {}

  static async take(folder: string): Promise<FolderLock> {
    // Native code, which readers need not load.
    const { tryLock } = createRequire(import.meta.url)("fs-native-extensions") as FileLocks;
    const path = join(folder, LOCK_FILE);
    const handle = await open(path, constants.O_RDWR | constants.O_CREAT);
    try {
      if (!tryLock(handle.fd)) throw new Fenced(`Another process is writing the log in ${folder}`);
      let token = await handle.readFile("utf8");
      if (!token) {
        await handle.writeFile((token = `${randomUUID()}\n`));
        await handle.sync();
        await syncFolder(folder);
      }
      // A copy of the folder has a lock of its own, so the inode keeps it from passing for the original.
      const { ino } = await handle.stat({ bigint: true });
      return new FolderLock(path, handle, ino, hash("sha256", `${token}${ino}`).slice(0, 32));
    } catch (error) {
      await handle.close();
      throw error;
    }
  }

  /** False once the file has been deleted or replaced, after which another process can lock the folder. */
  async isHeld(): Promise<boolean> {
    return (await ifPresent(stat(this.path, { bigint: true })))?.ino === this.inode;
  }

  release(): Promise<void> {
    return this.handle.close();
  }
}
