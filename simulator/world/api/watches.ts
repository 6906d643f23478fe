import { CallError } from "../../../clients/call-error.ts";
import type { WatchEvent } from "../../../clients/kube.ts";
import { KUBE_KINDS } from "../../../schemas/kube-kinds.ts";
import { messageOf } from "../../../schemas/errors.ts";
import type { Timer } from "../../time/virtual-time.ts";
import type { Cluster } from "../cluster.ts";
import { refusal } from "./admission.ts";

interface Entry {
  version: number;
  event: WatchEvent;
}

interface Watcher {
  send(event: WatchEvent): void;
  end(error?: CallError): void;
}

interface Feed {
  history: Entry[];
  /** A watch from an earlier version would miss changes. */
  keptSince: number;
  watchers: Set<Watcher>;
}

/** The recent changes of each kind that clients may watch, and who is watching. */
export class Watches {
  readonly #feeds = new Map<string, Feed>();

  constructor(private readonly cluster: Cluster) {
    const { watchHistory } = cluster.settings;
    for (const kind of Object.keys(KUBE_KINDS)) {
      const feed: Feed = { history: [], keptSince: 0, watchers: new Set() };
      this.#feeds.set(kind, feed);
      cluster.table(kind).onChange(({ before, after, object }) => {
        const event: WatchEvent = { type: !after ? "DELETED" : before ? "MODIFIED" : "ADDED", object };
        if (feed.history.push({ version: cluster.version, event }) > 2 * watchHistory)
          feed.keptSince = feed.history.splice(0, watchHistory + 1).at(-1)?.version ?? 0;
        for (const watcher of feed.watchers) watcher.send(event);
      });
    }
  }

  /** Breaks every watch, losing what was on its way. With `expire`, none can be resumed either. */
  drop(expire: boolean): void {
    for (const feed of this.#feeds.values()) {
      if (expire) Object.assign(feed, { history: [], keptSince: this.cluster.version });
      for (const watcher of feed.watchers) watcher.end(new CallError("unknown", "ECONNRESET", "The watch was cut"));
    }
  }

  watch(kind: string, fromVersion: number, onEvent: (event: WatchEvent) => void, signal: AbortSignal): Promise<void> {
    const { time, settings } = this.cluster;
    const feed = this.#feeds.get(kind);
    if (signal.aborted) return Promise.resolve();
    if (!feed) return Promise.reject(refusal("NotFound", `${kind} cannot be watched`));
    if (!(fromVersion >= feed.keptSince))
      return Promise.reject(refusal("Expired", `too old resource version: ${fromVersion} (${feed.keptSince})`));

    return new Promise((resolve, reject) => {
      const onTheWay: WatchEvent[] = [];
      let delivery: Timer | undefined;
      const deliver = () => {
        delivery = undefined;
        try {
          for (const event of onTheWay.splice(0)) if (feed.watchers.has(watcher)) onEvent(event);
        } catch (error) {
          watcher.end(new CallError("unknown", "BadResponse", messageOf(error)));
        }
      };
      const abort = () => watcher.end();
      const watcher: Watcher = {
        send(event) {
          onTheWay.push(event);
          delivery ??= time.after(settings.watchDelayMs, deliver);
        },
        end(error) {
          feed.watchers.delete(watcher);
          timeout.cancel();
          signal.removeEventListener("abort", abort);
          if (error) reject(error);
          else resolve();
        },
      };
      const timeout = time.after(settings.watchMs, () => {
        onTheWay.push({ type: "BOOKMARK", object: { kind, metadata: { resourceVersion: `${this.cluster.version}` } } });
        deliver();
        watcher.end();
      });
      signal.addEventListener("abort", abort);
      feed.watchers.add(watcher);
      const seen = feed.history.findLastIndex(({ version }) => version <= fromVersion);
      for (const { event } of feed.history.slice(seen + 1)) watcher.send(event);
    });
  }
}
