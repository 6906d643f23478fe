/** What the page knows of its server: whether it is still the same process, and whether to go on waiting for it. */
import type { PROCESS_HEADER } from "../../schemas/api/common.ts";
import { createStore } from "../store.ts";

const HEADER: typeof PROCESS_HEADER = "x-kerf-process";
/** All are kept, so that hubs which take turns behind one address do not pass for a restart at each answer. */
const processes = new Set<string>();
let waiting = new AbortController();

export const restarts = createStore(0);

/** `fetch`, which notes the process that answers. */
export async function fetchNoted(url: string | URL, init: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  const id = response.headers.get(HEADER);
  if (id) restarts.set(processes.add(id).size - 1);
  return response;
}

/** A slow answer looks like none, so requests with no time limit of their own end when the server is given up. */
export const untilGivenUp = (): AbortSignal => waiting.signal;

export function giveUp(): void {
  waiting.abort();
  waiting = new AbortController();
}
