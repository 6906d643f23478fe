/** What operators send, checked and turned into values. */
import { CronDate } from "croner";
import { loadAll } from "js-yaml";
import { z } from "zod";
import { InputError, messageOf } from "../schemas/errors.ts";
import { FreezeRequest, type Freeze } from "../schemas/fleet/freeze.ts";
import { selectorText } from "../schemas/fleet/selector.ts";
import { timeOf } from "../schemas/kube/fields.ts";
import { timezoneText } from "../schemas/kube/pool-settings.ts";
import { problemOf, showValue } from "../schemas/problem.ts";
import type { Selector } from "../schemas/values/requirements.ts";
import { formatTime, parseDuration } from "../schemas/values/time.ts";

const LONGEST_DOCUMENT = 256 * 1024;

function checked<T>(schema: z.ZodType<T>, value: unknown, name = ""): T {
  const parsed = schema.safeParse(value, { reportInput: true });
  if (parsed.success) return parsed.data;
  const { field, message } = problemOf(parsed.error);
  throw new InputError(`${field || name}: ${message}`);
}

function parseYaml(text: string): unknown {
  if (text.length > LONGEST_DOCUMENT) throw new InputError(`The document has more than ${LONGEST_DOCUMENT} characters`);
  let documents: unknown[];
  try {
    documents = loadAll(text).filter((document) => document !== null);
  } catch (error) {
    throw new InputError(`The document is not YAML: ${messageOf(error).split("\n")[0] ?? ""}`);
  }
  if (documents.length !== 1) throw new InputError(`There must be one YAML document, not ${documents.length}`);
  return documents[0];
}

export const parseDocument = <T>(schema: z.ZodType<T>, document: unknown): T =>
  checked(schema, typeof document === "string" ? parseYaml(document) : document, "The document");

export const selectorFrom = (text = ""): Selector => checked(selectorText, text, "selector");

const LOCAL_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?)?(Z|[+-]\d\d:\d\d)?$/;

function momentOf(field: string, text: string, timeZone: string): number {
  const [, date, time = "00:00", seconds = ":00", offset] = LOCAL_TIME.exec(text) ?? [];
  const local = `${date}T${time}${seconds}`;
  const asGiven = timeOf(text) ?? timeOf(`${local}${offset ?? "Z"}`);
  if (asGiven === undefined)
    throw new InputError(`${field}: must be a time such as 2027-11-26T09:00, not ${showValue(text)}`);
  if (date === undefined || offset !== undefined) return asGiven;
  const moment = new CronDate(local, timeZone).getDate(false);
  if (moment.toLocaleString("sv", { timeZone }) !== local.replace("T", " "))
    throw new InputError(`${field}: there is no ${local} in ${timeZone}, whose clocks skip it`);
  return moment.getTime();
}

export function freezeFrom(request: unknown, id: string, nowMs: number): Freeze {
  const { reason, selector, from, until, timezone: zone = "UTC" } = checked(FreezeRequest, request, "The freeze");
  const timezone = checked(timezoneText, zone, "timezone");
  const fromMs = from === undefined ? nowMs : momentOf("from", from, timezone);
  const lengthMs = until === undefined ? Infinity : parseDuration(until);
  const untilMs = lengthMs === undefined ? momentOf("until", until ?? "", timezone) : fromMs + lengthMs;
  if (untilMs <= nowMs) throw new InputError(`until: ${formatTime(untilMs)} has passed`);
  if (untilMs <= fromMs) throw new InputError(`until: must be after from, which is ${formatTime(fromMs)}`);
  return {
    id,
    reason,
    selector: selectorFrom(selector),
    fromMs: fromMs > nowMs ? fromMs : undefined,
    untilMs: untilMs < Infinity ? untilMs : undefined,
    timezone,
  };
}
