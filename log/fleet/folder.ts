import { readFile, rename, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../schemas/errors.ts";
import { LARGEST_SUMMARY_BYTES } from "../../schemas/fleet/summary.ts";
import { logFolders } from "../embedded/discover.ts";
import { ifPresent } from "../embedded/files.ts";
import type { Downlink, Post, Uplink } from "./channel.ts";

export const SUMMARY_FILE = "kerf.summary.json";
const ordersPath = (folder: string, id: string): string => join(folder, `kerf.orders.${id}.json`);

/** A reader finds the old text or the new, never a part. */
async function replace(path: string, text: string, { flush = false } = {}): Promise<void> {
  await writeFile(`${path}.new`, text, { flush });
  await rename(`${path}.new`, path);
}

/** Two small files in the folder of an embedded log. */
export class FolderUplink implements Uplink {
  constructor(private readonly folder: string) {}

  publish(_key: string, summary: string): Promise<void> {
    return replace(join(this.folder, SUMMARY_FILE), summary);
  }

  orders(id: string): Promise<string | undefined> {
    return ifPresent(readFile(ordersPath(this.folder, id), "utf8"));
  }

  close(): void {}
}

/** Follows a log's folder, or every one in a folder. */
export class FolderDownlink implements Downlink {
  readonly #versions = new Map<string, string>();

  constructor(readonly location: string) {}

  async collect(): Promise<Post[]> {
    const posts: Post[] = [];
    for (const folder of await logFolders(this.location)) {
      const text = await this.#readIfNew(folder).catch((error: unknown) => {
        this.#versions.delete(folder);
        return new Error(messageOf(error));
      });
      if (text !== undefined) posts.push({ key: folder, location: folder, text });
    }
    return posts;
  }

  send({ location }: Pick<Post, "location">, id: string, orders: string): Promise<void> {
    return replace(ordersPath(location, id), orders, { flush: true });
  }

  close(): void {}

  async #readIfNew(folder: string): Promise<string | undefined> {
    const path = join(folder, SUMMARY_FILE);
    const found = await ifPresent(stat(path));
    const version = found && `${found.ino} ${found.mtimeMs} ${found.size}`;
    if (!version || version === this.#versions.get(folder)) return undefined;
    this.#versions.set(folder, version);
    if (found.size > LARGEST_SUMMARY_BYTES) throw new Error(`${path} has more than ${LARGEST_SUMMARY_BYTES} bytes`);
    return readFile(path, "utf8");
  }
}
