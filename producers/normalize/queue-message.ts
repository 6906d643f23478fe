import { BridgeEvent, NOTICES } from "../../schemas/event-bridge.ts";
import type { QueueMessage } from "../../schemas/interruption.ts";
import { problemOf } from "../../schemas/problem.ts";
import { present } from "./common.ts";

const LONGEST_TEXT = 200;

const cut = (text: string): string => text.slice(0, LONGEST_TEXT).replace(/\p{Surrogate}/gu, "\ufffd");

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Any body gives a record, and a small one. */
export function normalizeQueueMessage({ id, body }: { id: string; body: string }): QueueMessage {
  const unusable = (because: "malformed" | "unknown", detail: string): QueueMessage => ({
    id: cut(id),
    instanceIds: [],
    unusable: { because, detail: cut(detail), excerpt: cut(body) },
  });
  const raw = parseJson(body);
  const event = BridgeEvent.safeParse(raw).data;
  if (!event) return unusable("malformed", raw === undefined ? "not JSON" : "no source and detail-type");
  const { source, "detail-type": detailType, time } = event;
  const parsed = NOTICES.get(`${source} ${detailType}`)?.safeParse(raw, { reportInput: true });
  if (!parsed) return unusable("unknown", `${detailType} from ${source}`);
  if (!parsed.success) {
    const { field, message } = problemOf(parsed.error);
    return unusable("malformed", `${field}: ${message}`);
  }
  const sentAtMs = typeof time === "string" ? Date.parse(time) || undefined : undefined;
  return present({ id: cut(id), detailType, sentAtMs, ...parsed.data.detail });
}
