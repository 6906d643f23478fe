/** What runs in a reader's thread. */
import type { MessagePort } from "node:worker_threads";
import { dumpReader, logReader, type Reader, type Views } from "../../analysis/views/reader.ts";
import { findLog } from "../../log/open.ts";
import { readDumps } from "../../producers/dump/read.ts";
import type { ApiError } from "../../schemas/api/common.ts";
import type { ClusterRouteName, RequestOf } from "../../schemas/api/routes.ts";
import { InputError, messageOf } from "../../schemas/errors.ts";
import type { LogAddress } from "../hub.ts";
import { apiErrorOf, Refusal } from "./refusal.ts";
import type { FromThread, Question, ToThread } from "./thread.ts";

const ANSWERS_KEPT = 8;
/** An answer about a log that has moved on is used again for this many times what it took to make. */
const REUSE_FACTOR = 3;
const QUICK_MS = 100;
/** A chain is checked afresh, and a reader keeps its trials itself. */
const UNKEPT: readonly ClusterRouteName[] = ["verify", "waste"];

async function open({ location, kind, cluster, observer, overrides }: LogAddress, warn: (message: string) => void) {
  try {
    const options = { ...overrides, cluster, observer, warn };
    if (kind !== "dump") return logReader(await findLog(location, options), options);
    const warnings: string[] = [];
    const dump = await readDumps([location], { ...options, warn: (warning) => void warnings.push(warning) });
    for (const warning of warnings) warn(warning);
    return dumpReader(dump, options, warnings);
  } catch (error) {
    throw new Refusal("LogUnreadable", messageOf(error));
  }
}

const viewOf = <Name extends ClusterRouteName>(
  views: Views,
  route: Name,
  request: RequestOf<Name>,
  signal: AbortSignal,
) => views[route](request, signal);

/** What is neither the caller's fault nor Kerf's is the log's: damage, a newer format, a broker that is down. */
function failureOf(error: unknown): ApiError {
  const isLogs = ![InputError, Refusal, TypeError, RangeError].some((kind) => error instanceof kind);
  // What is a flag on the command line is a parameter here.
  const message = messageOf(error).replace(/^--(?=\w)/, "");
  return { error: isLogs ? "LogUnreadable" : apiErrorOf(error).error, message };
}

class Answers {
  readonly #kept = new Map<string, { json: string; version: number | undefined; untilMs: number }>();

  constructor(readonly reader: Reader) {}

  async to({ route, request }: Question, signal: AbortSignal): Promise<string> {
    const [key, version, startMs] = [JSON.stringify([route, request]), this.reader.version(), performance.now()];
    const kept = this.#kept.get(key);
    if (kept && version !== undefined && (kept.version === version || startMs < kept.untilMs)) return kept.json;
    const answer = await viewOf(this.reader.views, route, request, signal);
    const json = JSON.stringify(answer);
    this.#kept.delete(key);
    if (UNKEPT.includes(route) || version === undefined || ("partial" in answer && answer.partial)) return json;
    const endMs = performance.now();
    this.#kept.set(key, { json, version, untilMs: endMs + REUSE_FACTOR * (endMs - startMs - QUICK_MS) });
    for (const oldest of [...this.#kept.keys()].slice(0, -ANSWERS_KEPT)) this.#kept.delete(oldest);
    return json;
  }
}

/** Answers questions about one cluster until the port closes. */
export function answerOn(port: MessagePort, address: LogAddress): void {
  const send = (message: FromThread) => port.postMessage(message);
  const running = new Map<number, AbortController>();
  let opening: Promise<Answers> | undefined;

  async function answer(question: Question, signal: AbortSignal): Promise<string> {
    opening ??= open(address, (warning) => send({ warning })).then(
      (reader) => new Answers(reader),
      (error: unknown) => {
        opening = undefined;
        throw error;
      },
    );
    const answers = await opening;
    signal.throwIfAborted();
    return answers.to(question, signal);
  }

  port.on("message", ({ id, question }: ToThread) => {
    if (!question) return running.get(id)?.abort();
    const cancel = new AbortController();
    running.set(id, cancel);
    void answer(question, cancel.signal)
      .then(
        (json) => send({ id, json }),
        (error: unknown) => send({ id, failure: failureOf(error) }),
      )
      .finally(() => running.delete(id));
  });
  port.once("close", () => void opening?.then(({ reader }) => reader.close()).catch(() => undefined));
}
