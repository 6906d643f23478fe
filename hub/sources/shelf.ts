import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Overrides } from "../../analysis/dump-events.ts";
import { withMoment } from "../../analysis/source.ts";
import { decide } from "../../deciders/decide.ts";
import { decisionOf } from "../../deciders/decision.ts";
import { NewerFormat } from "../../log/codec.ts";
import { clusterOfExport, clusterOfFolder, logFolders } from "../../log/embedded/discover.ts";
import { brokersOf, logOfTopic } from "../../log/kafka/address.ts";
import type { FindOptions } from "../../log/open.ts";
import { foldDecision } from "../../projections/decisions.ts";
import type { MutableState } from "../../projections/state.ts";
import { messageOf } from "../../schemas/errors.ts";
import { FLEET_LOG } from "../../schemas/fleet/records.ts";
import { clusterIdOf } from "../../schemas/fleet/report.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { VERSION } from "../../schemas/version.ts";
import type { LogAddress } from "../hub.ts";
import type { Roster } from "../roster.ts";
import type { Shelf } from "../running.ts";
import { sightingOfState } from "../single.ts";
import type { Sighting } from "../status/rows.ts";
import { unreadableSighting } from "../status/sightings.ts";
import { exportsIn, isDump, logsWithin, type Place } from "./places.ts";

const TOPICS_REREAD_MS = 5 * MINUTE;

const nameOf = (path: string): string => basename(path).replace(/\.(ndjson|json|ya?ml)(\.gz)?$/i, "");

/** Changes when the file does, or any in the folder. For a topic, it changes now and then. */
async function versionOf(location: string): Promise<string> {
  if (brokersOf(location)) return `${Math.floor(Date.now() / TOPICS_REREAD_MS)}`;
  const paths = (await stat(location)).isDirectory()
    ? (await readdir(location)).map((name) => join(location, name))
    : [location];
  const files = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  return files.map((file) => (file?.isFile() ? `${file.size} ${file.mtimeMs}` : "")).join();
}

/** Folds what no writer reports on, one at a time, and again when its files change. */
export class SourceShelf implements Shelf {
  #items = new Map<string, { version: string; sighting: Sighting | undefined }>();

  constructor(
    private readonly places: readonly Place[],
    private readonly options: FindOptions,
    private readonly overrides?: Overrides,
  ) {}

  get sightings(): Sighting[] {
    return [...this.#items.values()].flatMap(({ sighting }) => sighting ?? []);
  }

  async scan(roster: Roster, signal: AbortSignal): Promise<void> {
    // A source that cannot be listed is reported by its downlink.
    const listed = await Promise.all(this.places.map((place) => this.#addressesIn(place).catch(() => [])));
    const unreported = listed
      .flat()
      .filter(({ location, cluster }) => cluster !== FLEET_LOG && !roster.covers(location, cluster));
    const addresses = new Map(unreported.map((address) => [JSON.stringify(address), address]));
    this.#items = new Map([...this.#items].filter(([key]) => addresses.has(key)));
    for (const [key, address] of addresses) {
      const version = await versionOf(address.location).catch(messageOf);
      if (signal.aborted || roster.covers(address.location, address.cluster)) continue;
      if (this.#items.get(key)?.version === version) continue;
      const sighting = await this.#read(address).catch((error: unknown) => {
        const kind = error instanceof NewerFormat ? "NewerFormat" : "Unreadable";
        return unreadableSighting(address.cluster, address, { kind, message: messageOf(error) });
      });
      this.#items.set(key, { version, sighting: sighting && { ...sighting, isRecorded: true } });
    }
  }

  /** On disk, the cluster's name is its file's until it has been read. */
  async #addressesIn(place: Place): Promise<LogAddress[]> {
    const { kind, location } = place;
    const at = (path: string, isLog = true): LogAddress => ({
      location: path,
      cluster: nameOf(path),
      observer: false,
      kind: isLog ? "log" : "dump",
    });
    if (await isDump(place)) return [at(location, false)];
    if (kind === "file") return [at(location)];
    if (kind === "folder") {
      const folders = await logFolders(location);
      // In a log's own folder the files are its segments.
      const others = await (folders.includes(location) ? logsWithin(location) : exportsIn(location));
      return [...folders, ...others].map((path) => at(path));
    }
    const { listTopics } = await import("../../log/kafka/kafka-log.ts");
    const topics = await listTopics(brokersOf(location) ?? [], this.options);
    return topics.flatMap((topic) => logOfTopic(topic) ?? []).map((log) => ({ ...log, location, kind: "log" }));
  }

  async #clusterAt({ location, cluster, kind }: LogAddress): Promise<string | undefined> {
    if (kind === "dump" || brokersOf(location)) return cluster;
    return (await stat(location)).isFile() ? clusterOfExport(location) : clusterOfFolder(location);
  }

  async #read(given: LogAddress): Promise<Sighting | undefined> {
    const cluster = await this.#clusterAt(given);
    if (cluster === undefined || cluster === FLEET_LOG) return undefined;
    const address = { ...given, cluster, ...(given.kind === "dump" && { overrides: this.overrides }) };
    const { location, observer, overrides } = address;
    return withMoment([location], { ...this.options, ...overrides, cluster, observer }, ({ state, isRecorded }) => {
      // A dump holds no verdicts, and waste is reckoned from them.
      const decision = isRecorded ? undefined : decisionOf(state, decide(state), VERSION);
      if (decision) foldDecision(state as MutableState, decision);
      const id = clusterIdOf(cluster, `${location} ${observer}`);
      return { ...sightingOfState(state, address), id, freshness: "recorded" };
    });
  }
}
