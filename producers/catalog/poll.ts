import type { CatalogClient } from "../../clients/catalog.ts";
import type { Catalog } from "../../schemas/objects/catalog.ts";
import { sameValue } from "../../schemas/values/canonical.ts";
import { HOUR, SECOND } from "../../schemas/values/time.ts";
import { SourceHealth } from "../poll.ts";
import type { ProducerContext } from "../producer.ts";
import { withSpotPrices } from "./assemble.ts";
import { builtInCatalog } from "./built-in.ts";
import { fetchCatalog } from "./fetch.ts";

const REFRESH_MS = 12 * HOUR;
const AFTER_RESTART_MS = 30 * SECOND;
const SPOT_REFRESH_MS = HOUR;
/** Of the first retry while a catalogue is at hand. Each further one waits twice as long, up to an hour. */
const RETRY_MS = 30 * SECOND;

export interface PollCatalogOptions {
  /** Records the built-in catalogue if there is none yet and AWS cannot be reached. The source stays lost. */
  fallBackToBuiltIn?: boolean;
  /** Told why AWS's prices are missing from a catalogue. */
  warn?: (message: string) => void;
}

/** Keeps the log's catalogue current. `known` is the one that the log holds already. */
export async function pollCatalog(
  client: CatalogClient,
  known: Catalog | undefined,
  context: ProducerContext,
  { fallBackToBuiltIn = false, warn }: PollCatalogOptions = {},
): Promise<void> {
  const { clock, signal } = context;
  const health = new SourceHealth("Catalog", context);
  let refreshAtMs = -Infinity;
  let retryMs = RETRY_MS;

  function record(catalog: Catalog): void {
    if (signal.aborted || sameValue(catalog, known)) return;
    known = catalog;
    context.emit([{ type: "CatalogObserved", data: catalog }]);
  }

  /** Whether AWS gave all that was asked for. */
  async function refresh(): Promise<boolean> {
    const startedAtMs = clock.monotonicMs();
    if (known && startedAtMs < refreshAtMs) {
      const prices = await client.spotPrices(signal);
      if (prices.length > 0) record(withSpotPrices(known, prices));
      return true;
    }
    const gaps: string[] = [];
    record(await fetchCatalog(client, { known, signal, warn: (gap) => gaps.push(gap) }));
    if (retryMs === RETRY_MS && !signal.aborted) for (const gap of gaps) warn?.(gap);
    if (gaps.length === 0) refreshAtMs = startedAtMs + REFRESH_MS;
    return gaps.length === 0;
  }

  // A catalogue is megabytes of XML. After a restart, what was in the middle of being done comes first.
  if (known && !known.estimated) await clock.sleep(AFTER_RESTART_MS, signal);
  while (!signal.aborted) {
    let whole = false;
    try {
      whole = await refresh();
      health.synced();
    } catch (error) {
      if (!known && fallBackToBuiltIn) record(await builtInCatalog());
      health.lost(error);
    }
    // Nothing can be launched without a catalogue, so the first is worth asking for often.
    if (!known) await health.backOff(SECOND);
    else {
      await clock.sleep(whole ? SPOT_REFRESH_MS : retryMs, signal);
      retryMs = whole ? RETRY_MS : Math.min(retryMs * 2, SPOT_REFRESH_MS);
    }
  }
}
