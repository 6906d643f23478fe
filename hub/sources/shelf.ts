import { stat } from "node:fs/promises";
import { basename } from "node:path";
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
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { VERSION } from "../../schemas/version.ts";
import type { LogAddress } from "../hub.ts";
import type { Roster } from "../roster.ts";
import type { Shelf } from "../running.ts";
import { sightingOfState } from "../single.ts";
import type { Sighting } from "../status/rows.ts";
import { unreadableSighting } from "../status/sightings.ts";
import { exportsIn, isDump, logsWithin, type Place } from "./places.ts";
import { revisionOf } from "./revision.ts";

const LIST_EVERY_MS = 15 * SECOND;
const TOPICS_REREAD_MS = 5 * MINUTE;

const nameOf = (path: string): string => basename(path).replace(/\.(ndjson|json|ya?ml)(\.gz)?$/i, "");

interface Listed {
  address: LogAddress;
  /** A dump or an export, as opposed to a log's folder or topic, of which there may be very many. */
  isFile: boolean;
}

interface Item {
  /** Of the files as they were read, and as they were at the last look. */
  version: string;
  seen: string;
  sighting: Sighting | undefined;
}

/** Folds what no writer reports on, one at a time, and again when its files change. */
export class SourceShelf implements Shelf {
  #items = new Map<string, Item>();
  #listed: Listed[] = [];
  #listAtMs = 0;

  constructor(
    private readonly places: readonly Place[],
    private readonly options: FindOptions,
    private readonly overrides?: Overrides,
  ) {}

  get sightings(): Sighting[] {
    return [...this.#items.values()].flatMap(({ sighting }) => sighting ?? []);
  }

  /** Files are looked at each time, and all else now and then. */
  async scan(roster: Roster, signal: AbortSignal): Promise<void> {
    const isThorough = performance.now() >= this.#listAtMs;
    // A source that cannot be listed is reported by its downlink.
    if (isThorough)
      this.#listed = (await Promise.all(this.places.map((place) => this.#listedIn(place).catch(() => [])))).flat();
    const isUnreported = ({ location, cluster }: LogAddress) =>
      cluster !== FLEET_LOG && !roster.covers(location, cluster);
    const unreported = this.#listed.filter(({ address }) => isUnreported(address));
    const wanted = new Map(unreported.map((listed) => [JSON.stringify(listed.address), listed]));
    this.#items = new Map([...this.#items].filter(([key]) => wanted.has(key)));
    for (const [key, { address, isFile }] of wanted)
      if ((isThorough || isFile) && !signal.aborted && isUnreported(address))
        await this.#refresh(key, address, isThorough);
    if (isThorough) this.#listAtMs = performance.now() + LIST_EVERY_MS;
  }

  async #refresh(key: string, listed: LogAddress, isThorough: boolean): Promise<void> {
    const revision = brokersOf(listed.location) ? undefined : await revisionOf(listed);
    const version = revision ?? `${Math.floor(Date.now() / TOPICS_REREAD_MS)}`;
    const held = this.#items.get(key);
    if (held) {
      // A file that is being written would read as cut off, or as a smaller cluster, and be folded anew at every look.
      const isChanging = held.seen !== version;
      held.seen = version;
      if (held.version === version || (isChanging && !isThorough)) return;
    }
    const address = { ...listed, revision, ...(listed.kind === "dump" && { overrides: this.overrides }) };
    const sighting = await this.#read(address).catch((error: unknown) => {
      const kind = error instanceof NewerFormat ? "NewerFormat" : "Unreadable";
      return unreadableSighting(address.cluster, address, { kind, message: messageOf(error) });
    });
    this.#items.set(key, { version, seen: version, sighting: sighting && { ...sighting, isRecorded: true } });
  }

  /** On disk, the cluster's name is its file's until it has been read. */
  async #listedIn(place: Place): Promise<Listed[]> {
    const { kind, location } = place;
    const at = (path: string, form: "dump" | "export" | "folder"): Listed => ({
      address: { location: path, cluster: nameOf(path), observer: false, kind: form === "dump" ? "dump" : "log" },
      isFile: form !== "folder",
    });
    if (await isDump(place)) return [at(location, "dump")];
    if (kind === "file") return [at(location, "export")];
    if (kind === "folder") {
      const folders = await logFolders(location);
      // In a log's own folder the files are its segments.
      if (folders.includes(location))
        return [...folders, ...(await logsWithin(location))].map((path) => at(path, "folder"));
      const exports = await exportsIn(location);
      return [...folders.map((path) => at(path, "folder")), ...exports.map((path) => at(path, "export"))];
    }
    const { listTopics } = await import("../../log/kafka/kafka-log.ts");
    const topics = await listTopics(brokersOf(location) ?? [], this.options);
    return topics
      .flatMap((topic) => logOfTopic(topic) ?? [])
      .map((log) => ({ address: { ...log, location, kind: "log" }, isFile: false }));
  }

  async #clusterAt({ location, cluster, kind }: LogAddress): Promise<string | undefined> {
    if (kind === "dump" || brokersOf(location)) return cluster;
    return (await stat(location)).isFile() ? clusterOfExport(location) : clusterOfFolder(location);
  }

  async #read(given: LogAddress): Promise<Sighting | undefined> {
    const cluster = await this.#clusterAt(given);
    if (cluster === undefined || cluster === FLEET_LOG) return undefined;
    const address = { ...given, cluster };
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
