/** What each verb of kerf fleet does. All take the same arguments: the context, and the word after the verb. */
import { loadAll } from "js-yaml";
import { setTimeout } from "node:timers/promises";
import { unknownName } from "../../analysis/near.ts";
import { few } from "../../analysis/summaries.ts";
import { readText } from "../../producers/dump/files.ts";
import { LIMITS } from "../../schemas/api/common.ts";
import { InputError, messageOf } from "../../schemas/errors.ts";
import { rollBackWords } from "../../schemas/fleet/standing.ts";
import type { RolloutStatus } from "../../schemas/fleet/status.ts";
import { isMapping } from "../../schemas/kube/fields.ts";
import { listed } from "../../schemas/values/text.ts";
import { CheckFailed } from "../options.ts";
import { headings, styled, table, type Line } from "../terminal.ts";
import type { Context } from "./client.ts";
import { durationOf } from "./duration.ts";
import { freezeLines, policyLines, rolloutLines, statusLines, toSecond } from "./lines.ts";

const POLL_MS = 500;
const DRY_RUN = { dryRun: "true" };

const show = ({ terminal, flags }: Context, value: unknown, lines: Line[]): Promise<void> =>
  flags.output === "json" ? terminal.json(value) : terminal.print(lines);

/** What is wrong with a file is told with its name. */
async function withFile<T>({ flags }: Context, argument: string | undefined, use: (text: string) => Promise<T>) {
  const path = argument ?? flags.filename;
  if (path === undefined || (argument !== undefined && flags.filename !== undefined))
    throw new InputError("Give one file, as an argument or with -f");
  const name = path === "-" ? "standard input" : path;
  const text = await readText({ path, name });
  if (Buffer.byteLength(text) > LIMITS.bodyBytes)
    throw new InputError(`${name}: is larger than the limit of ${LIMITS.bodyBytes / 2 ** 20} MiB`);
  if (text.trim() === "") throw new InputError(`${name}: is empty`);
  return use(text).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(`${name}: ${error.message}`) : error;
  });
}

/** The hub says what is wrong with a file that cannot be read. */
function isRollout(text: string): boolean {
  try {
    return loadAll(text).some((document) => isMapping(document) && document.kind === "ImageRollout");
  } catch {
    return false;
  }
}

const showRollout = (context: Context, rollout: RolloutStatus, what: string) =>
  show(context, rollout, [`Rollout ${rollout.name} ${what}.`, ...rolloutLines(rollout)]);

async function sendRollout(context: Context, body: string): Promise<void> {
  if (!context.flags.dryRun)
    return showRollout(context, await context.hub.call("startRollout", { body }), "has started");
  const rollout = await context.hub.call("startRollout", { query: DRY_RUN, body });
  const waves = rollout.waves.map(
    ({ name, clusters }) => `  ${name}: ${listed(clusters.map((each) => each.cluster)) || "no cluster"}`,
  );
  return show(context, rollout, [`Rollout ${rollout.name} would take ${rollout.image} through these waves:`, ...waves]);
}

/** For a question that follows a change, whose failure must not pass for that of the change. */
const afterwards = <T>(done: string, answer: Promise<T>): Promise<T> =>
  answer.catch((error: unknown) => {
    throw new Error(`${done} After that: ${messageOf(error)}`);
  });

export async function status(context: Context): Promise<void> {
  const { selector } = context.flags;
  const answer = await context.hub.call("status", { query: { selector } });
  await show(context, answer, statusLines(answer, selector));
}

export const apply = (context: Context, file?: string): Promise<void> =>
  withFile(context, file, async (body) => {
    if (isRollout(body)) return sendRollout(context, body);
    const policy = await context.hub.call("applyPolicy", { body });
    const names = policy.commitments.map(({ name }) => name);
    const shared = names.length > 0 ? [`The hub shares out ${few(names)}: see kerf fleet status.`] : [];
    return show(context, policy, ["The policy is applied.", ...policyLines(policy), ...shared]);
  });

export async function freeze(context: Context): Promise<void> {
  const { terminal, hub, flags } = context;
  const { reason = "", selector, from, timezone, wait } = flags;
  if (flags.for !== undefined) durationOf("--for", flags.for);
  const deadlineMs = wait === undefined ? 0 : Date.now() + durationOf("--wait", wait);
  const body = { reason, selector, from, until: flags.for ?? flags.until, timezone };
  if (flags.dryRun) {
    const preview = await hub.call("freeze", { query: DRY_RUN, body });
    return show(context, preview, [`It would cover ${listed(preview.pending) || "no cluster that Kerf manages"}.`]);
  }
  let made = await hub.call("freeze", { body });
  const { id } = made;
  while (made.pending.length > 0 && Date.now() < deadlineMs) {
    terminal.status(`Freeze ${id} is set. Waiting for ${few(made.pending)}`);
    await setTimeout(POLL_MS);
    const { freezes } = await afterwards(`Freeze ${id} is set.`, hub.call("freezes"));
    const found = freezes.find((each) => each.id === id);
    if (!found) throw new Error(`Freeze ${id} ended before ${few(made.pending)} had acknowledged it`);
    made = found;
  }
  terminal.status("");
  const isPending = made.pending.length > 0;
  await show(context, made, [
    `Freeze ${id} is set.${isPending ? " It binds a cluster once that has acknowledged it." : ""}`,
    ...freezeLines(made),
    `To end it: kerf fleet thaw ${id}`,
  ]);
  if (!isPending && made.acknowledged.length === 0) terminal.warn("it selects no cluster that Kerf manages just now");
  if (wait === undefined || !isPending) return;
  terminal.complain(`error: after ${wait}, ${few(made.pending, 10)} had not acknowledged the freeze. It stays set.`);
  throw new CheckFailed();
}

export async function thaw(context: Context, id?: string): Promise<void> {
  const { hub } = context;
  // An unset shell variable must not end every freeze.
  if (id === "") throw new InputError("The freeze's ID is empty. To end all that are in force, give none.");
  const ended = await (id === undefined ? hub.call("thawAll") : hub.call("thaw", { params: { id } }));
  const { freezes: left } = await afterwards("The thaw is done.", hub.call("freezes"));
  const told = ended.freezes.map((each) => `Ended freeze ${each.id}: ${each.reason}`);
  await show(context, ended, [
    ...(told.length > 0 ? told : ["No freeze was in force."]),
    ...(left.length > 0 ? ["These stay:", ...left.flatMap(freezeLines)] : []),
  ]);
}

export const startRollout = (context: Context, file?: string): Promise<void> =>
  withFile(context, file, (body) => sendRollout(context, body));

export async function rolloutStatus(context: Context, name?: string): Promise<void> {
  const all = await context.hub.call("rollouts");
  if (name === undefined) {
    const lines = all.rollouts.flatMap((each, at) => [...(at > 0 ? [""] : []), ...rolloutLines(each)]);
    return show(
      context,
      all,
      lines.length > 0 ? lines : ["There is no rollout. To start one: kerf fleet rollout start FILE"],
    );
  }
  const rollout = all.rollouts.find((each) => each.name === name);
  if (!rollout)
    throw unknownName(
      "rollout",
      name,
      all.rollouts.map((each) => each.name),
    );
  return show(context, rollout, rolloutLines(rollout));
}

export async function halt(context: Context, name = ""): Promise<void> {
  const request = { params: { name }, body: { reason: context.flags.reason } };
  await showRollout(context, await context.hub.call("haltRollout", request), "is halted");
}

export async function resume(context: Context, name = ""): Promise<void> {
  await showRollout(context, await context.hub.call("resumeRollout", { params: { name } }), "goes on");
}

export async function rollBack(context: Context, name = ""): Promise<void> {
  const request = { params: { name }, body: { reason: context.flags.reason } };
  const rollout = await context.hub.call("rollBackRollout", request);
  await showRollout(context, rollout, `is ${rollBackWords(rollout)}`);
}

export async function unpin(context: Context, name = ""): Promise<void> {
  const done = await context.hub.call("unpinRollout", { params: { name } });
  await show(context, done, [`Rollout ${name} is dropped. Its classes go by their own amiSelectorTerms again.`]);
}

export async function log(context: Context): Promise<void> {
  const { limit, permits = false, full = false } = context.flags;
  const answer = await context.hub.call("changes", { query: { limit, permits: String(permits) } });
  const rows = answer.changes.flatMap(({ seq, at, by, message, details }) => [
    [`${seq}`, toSecond(at), by, message],
    ...(full ? details.map((line) => ["", "", "", `  ${line}`]) : []),
  ]);
  const lines = table([headings("SEQ", "TIME", "BY", "CHANGE"), ...rows], "", [0]);
  if (!full && answer.changes.some(({ details }) => details.length > 0))
    lines.push(styled("dim", "For each policy and rollout whole, add --full."));
  await show(context, answer, rows.length > 0 ? lines : ["Nothing has been changed yet."]);
}

export async function release(context: Context, id = ""): Promise<void> {
  await show(context, await context.hub.call("releasePermit", { params: { id } }), [`Permit ${id} counts no more.`]);
}

export async function forget(context: Context, cluster = ""): Promise<void> {
  const done = await context.hub.call("forgetCluster", { params: { cluster } });
  await show(context, done, [`The hub has forgotten ${cluster}. It comes back if it is heard again.`]);
}
