import { constructFromEvents, EVENT_ID, getScalarValue, parseEvents, YAMLException, type Event } from "js-yaml";
import { checkAliases, YAML_SCHEMA } from "../../producers/dump/yaml.ts";
import { InputError, messageOf } from "../../schemas/errors.ts";
import { fieldOf } from "../../schemas/problem.ts";
import type { Path } from "./scenario.ts";

const MOST_MIB = 4;

export interface Located {
  value: unknown;
  /** The file, line and field. For a field that is missing, the line is that of the nearest one around it. */
  placeOf: (path: Path) => string;
}

/** A node of the YAML. A mapping's children are its keys and values in turn. */
interface Outline {
  event: Event;
  children: Outline[];
}

/** One for each document. */
function outlinesOf(events: readonly Event[]): Outline[] {
  const documents: Outline[] = [];
  const open: Outline[] = [];
  for (const event of events) {
    if (event.type === EVENT_ID.POP) {
      open.pop();
      continue;
    }
    const outline = { event, children: [] };
    (open.at(-1)?.children ?? documents).push(outline);
    if (event.type !== EVENT_ID.SCALAR && event.type !== EVENT_ID.ALIAS) open.push(outline);
  }
  return documents;
}

/** Undefined for a value that is left out. */
function startOf(outline: Outline | undefined): number | undefined {
  const event = outline?.event;
  if (!event || !("anchorStart" in event)) return undefined;
  const offset = "start" in event ? event.start : "valueStart" in event ? event.valueStart : event.anchorStart;
  return offset < 0 ? undefined : offset;
}

function offsetOf(text: string, root: Outline | undefined, path: Path): number {
  let [node, offset] = [root, startOf(root) ?? 0];
  for (const step of path) {
    const children: Outline[] = node?.children ?? [];
    const isMapping: boolean = node?.event.type === EVENT_ID.MAPPING;
    const isKey = ({ event }: Outline, index: number) =>
      index % 2 === 0 && event.type === EVENT_ID.SCALAR && getScalarValue(text, event) === step;
    const at: number = isMapping ? children.findIndex(isKey) : Number(step);
    offset = startOf(children[at]) ?? offset;
    node = isMapping && at >= 0 ? children[at + 1] : children[at];
  }
  return offset;
}

/** The documents of a YAML file that are not empty. */
export function locatedDocuments(text: string, file: string): Located[] {
  if (text.length > MOST_MIB * 2 ** 20)
    throw new InputError(`${file}: is larger than the limit of ${MOST_MIB} MiB; give a cluster's objects as its dump`);
  const lineStarts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  const lineAt = (offset: number) => `${file}: line ${lineStarts.findLastIndex((start) => start <= offset) + 1}`;
  let events: Event[], values: unknown[];
  try {
    events = parseEvents(text, {});
    values = constructFromEvents(events, { source: text, schema: YAML_SCHEMA });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw new InputError(`${lineAt(error.mark?.position ?? 0)}: is not valid YAML: ${error.reason}`);
  }
  return outlinesOf(events).flatMap(({ children: [root] }, index) => {
    const placeOf = (path: Path) => [lineAt(offsetOf(text, root, path)), fieldOf(path)].filter(Boolean).join(": ");
    const value = values[index] ?? null;
    try {
      checkAliases(value, text.length);
    } catch (cause) {
      throw new InputError(`${placeOf([])}: is not valid YAML: ${messageOf(cause)}`);
    }
    // A copy, so that no two places share what an alias names.
    return value === null ? [] : [{ value: JSON.parse(JSON.stringify(value)) as unknown, placeOf }];
  });
}
