import { access, constants, readdir, rm, stat } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, join, resolve } from "node:path";
import { ifPresent } from "../../log/embedded/files.ts";
import type { Log } from "../../log/log.ts";
import { openLog } from "../../log/open.ts";
import { messageOf } from "../../schemas/errors.ts";
import { digestOf } from "../../schemas/values/canonical.ts";

/** Where one process keeps lifeboats' logs. */
export interface Bay {
  readonly host: string;
  has(id: string): Promise<boolean>;
  /** Creates nothing yet. */
  open(id: string): Promise<Log>;
  remove(id: string): Promise<void>;
  /** Removes the oldest logs, but for these, until the rest are within the cap. */
  makeRoom(keep: readonly string[]): Promise<void>;
}

export interface BayOptions {
  cluster: string;
  /** The cap of each log, and of all earlier ones together. */
  maxBytes: number;
  warn: (message: string) => void;
}

/** They sort by time. */
export const voyageId = (nowMs: number, processId: string): string =>
  `${new Date(nowMs).toISOString().replace(/[-:]|\.\d+/g, "")}-${digestOf([nowMs, processId]).slice(0, 8)}`;
const VOYAGE_ID = /^\d{8}T\d{6}Z-\w{8}$/;

async function bytesIn(folder: string): Promise<number> {
  const sizes = await Promise.all((await readdir(folder)).map(async (name) => (await stat(join(folder, name))).size));
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** One folder for the cluster, and in it an embedded log for each voyage. */
export class FolderBay implements Bay {
  readonly host = hostname();
  readonly #folder: string;

  constructor(
    folder: string,
    private readonly options: BayOptions,
  ) {
    this.#folder = resolve(folder, options.cluster);
  }

  /** Warns now of what would otherwise be found only once Kafka is away. */
  async check(): Promise<void> {
    try {
      let existing = this.#folder;
      while (!(await ifPresent(stat(existing)))) existing = dirname(existing);
      if (!(await stat(existing)).isDirectory()) throw new Error(`${existing} is a file`);
      await access(existing, constants.W_OK);
    } catch (error) {
      this.options.warn(`The lifeboat could not start in ${this.#folder}: ${messageOf(error)}. Set lifeboatFolder.`);
    }
  }

  async has(id: string): Promise<boolean> {
    return (await this.#ids()).includes(id);
  }

  open(id: string): Promise<Log> {
    return openLog(join(this.#folder, id), this.options);
  }

  remove(id: string): Promise<void> {
    return rm(join(this.#folder, id), { recursive: true, force: true });
  }

  async makeRoom(keep: readonly string[]): Promise<void> {
    let bytes = 0;
    for (const id of (await this.#ids()).sort().reverse()) {
      bytes += await bytesIn(join(this.#folder, id));
      if (bytes <= this.options.maxBytes || keep.includes(id)) continue;
      await this.remove(id);
      this.options.warn(`Removed the old lifeboat's log ${join(this.#folder, id)} to make room`);
    }
  }

  async #ids(): Promise<string[]> {
    const entries = (await ifPresent(readdir(this.#folder, { withFileTypes: true }))) ?? [];
    return entries.flatMap((entry) => (entry.isDirectory() && VOYAGE_ID.test(entry.name) ? entry.name : []));
  }
}
