/** From a JSON or YAML value to the objects in it. Errors leave the file's name to the caller. */
import { InputError } from "../../schemas/errors.ts";
import { KUBE_KINDS } from "../../schemas/kube-kinds.ts";
import { isMapping } from "../../schemas/kube/fields.ts";
import { WATCHED_KINDS, type WatchedKind } from "../../schemas/observations.ts";
import { showValue } from "../../schemas/problem.ts";
import { textAt } from "../normalize/raw.ts";
import { TAKEN, typedItem } from "./lists.ts";

export interface Visitor {
  /** `kind` is undefined for one that Kerf does not read. */
  object(kind: WatchedKind | undefined, raw: unknown, listed: boolean): void;
  /** A list of one kind shows what there is of it, even when that is nothing. */
  list(kind: WatchedKind | undefined): void;
  /** Something that is no Kubernetes object. */
  stray(value: unknown): void;
}

const groupOf = (apiVersion: string): string => apiVersion.slice(0, Math.max(apiVersion.indexOf("/"), 0));

const lettersOf = (kind: string): string => kind.normalize("NFKC").toLowerCase().replace(/\W/g, "");
const KIND_BY_LETTERS = new Map(WATCHED_KINDS.map((kind) => [lettersOf(kind), kind]));

function watchedKindOf(kind: string, apiVersion: string | undefined): WatchedKind | undefined {
  const watched = KIND_BY_LETTERS.get(lettersOf(kind));
  if (!watched || (apiVersion && groupOf(apiVersion) !== groupOf(KUBE_KINDS[watched].apiVersion))) return undefined;
  // Ignored as an unknown kind, a mistyped `pod` would make its node look empty.
  if (kind !== watched) throw new InputError(`kind: must be spelled ${watched}, not ${showValue(kind)}`);
  return watched;
}

function visitList(list: Record<string, unknown>, visitor: Visitor): void {
  const kind = textAt(list, "kind");
  if (!kind?.endsWith("List"))
    throw new InputError('is cut off: it has items, but not the "kind: List" that follows them');
  if (textAt(list, "metadata", "continue"))
    throw new InputError("is only one page of a list: metadata.continue is set");
  const items: unknown = list.items ?? [];
  if (!Array.isArray(items)) throw new InputError(`items: must be a list, not ${showValue(items)}`);
  visitor.list(watchedKindOf(kind.slice(0, -"List".length), textAt(list, "apiVersion")));
  for (const [index, item] of (items as unknown[]).entries()) {
    if (item === TAKEN) continue;
    if (!isMapping(item)) throw new InputError(`items[${index}]: must be a mapping, not ${showValue(item)}`);
    const typed = typedItem(list, item);
    if (!textAt(typed, "kind")) throw new InputError(`items[${index}].kind: is required`);
    visit(typed, visitor, true);
  }
}

export function visit(value: unknown, visitor: Visitor, listed = false): void {
  if (value === null || value === undefined || value === TAKEN) return;
  if (Array.isArray(value)) {
    for (const item of value) visit(item, visitor, true);
    return;
  }
  if (!isMapping(value)) return visitor.stray(value);
  const kind = textAt(value, "kind");
  const apiVersion = textAt(value, "apiVersion");
  // kubectl writes `kind: List` last, so a cut can leave none of it, or a part.
  const isCutList = apiVersion !== undefined && "List".startsWith(kind ?? "");
  const wasTakenForList = Array.isArray(value.items) && value.items.includes(TAKEN);
  if ("items" in value && (kind?.endsWith("List") || isCutList || wasTakenForList)) return visitList(value, visitor);
  if (kind && Array.isArray(value.items) && lettersOf(kind).endsWith("list"))
    throw new InputError(`kind: a list's must end in List, not ${showValue(kind)}`);
  if (kind === "List") throw new InputError("is cut off: it has a List with no items");
  if (kind === "Status" && value.status === "Failure")
    throw new InputError(`holds an error of the API server, not a dump: ${showValue(value.message)}`);
  if (kind === "Table" && apiVersion?.startsWith("meta.k8s.io/"))
    throw new InputError("is the API server's table output, which leaves out most of each object");
  if (kind) return visitor.object(watchedKindOf(kind, apiVersion), value, listed);
  if (apiVersion && ("metadata" in value || Object.keys(value).length === 1))
    throw new InputError("is cut off, or has an object with no kind");
  visitor.stray(value);
}
