import { z } from "zod";
import { labels, parsedText, refuse } from "../kube/fields.ts";
import { showValue } from "../problem.ts";
import { matches, type Requirement, type Selector } from "../values/requirements.ts";
import type { Labels } from "../values/scalars.ts";

/** Every cluster has its name under this label. */
export const CLUSTER_LABEL = "kerf.dev/cluster";
const MOST_LABELS = 32;
const LONGEST_SELECTOR = 4096;

const KEY = String.raw`[A-Za-z0-9][\w./-]{0,316}`;
const VALUE = /^[\w.-]{0,100}$/;
const EXISTS = new RegExp(`^(!?)\\s*(${KEY})$`);
const EQUALS = new RegExp(`^(${KEY})\\s*(!=|==?)(.*)$`);
const AMONG = new RegExp(`^(${KEY})\\s+(in|notin)\\s*\\((.+)\\)$`);

function requirementOf(term: string): Requirement | undefined {
  const [, negated, bare] = EXISTS.exec(term) ?? [];
  if (bare) return { key: bare, operator: negated ? "DoesNotExist" : "Exists", values: [] };
  const [, key, sign, list] = EQUALS.exec(term) ?? AMONG.exec(term) ?? [];
  const values = list?.split(",").map((value) => value.trim());
  if (!key || !values?.every((value) => VALUE.test(value))) return undefined;
  return { key, operator: sign === "!=" || sign === "notin" ? "NotIn" : "In", values };
}

/** As kubectl takes one: `env=prod,region in (eu,us),!canary`. Empty text selects all. Undefined if it is none. */
export function parseSelector(text: string): Selector | undefined {
  if (text.length > LONGEST_SELECTOR) return undefined;
  const terms = text.trim() === "" ? [] : text.split(/,(?![^()]*\))/);
  const requirements = terms.flatMap((term) => requirementOf(term.trim()) ?? []);
  return requirements.length === terms.length ? requirements : undefined;
}

export function formatSelector(selector: Selector): string {
  const termOf = ({ key, operator, values }: Requirement) => {
    if (values.length === 0) return operator === "Exists" ? key : `!${key}`;
    if (values.length === 1) return `${key}${operator === "In" ? "=" : "!="}${values.join()}`;
    return `${key} ${operator === "In" ? "in" : "notin"} (${values.join()})`;
  };
  return selector.map(termOf).join();
}

export const selectorText = parsedText('a label selector such as "env=prod,region in (eu,us)"', parseSelector);

export const selects = (selector: Selector, cluster: { name: string; labels: Labels }): boolean =>
  selector.length === 0 || matches(selector, { ...cluster.labels, [CLUSTER_LABEL]: cluster.name });

/** Reads `shop,search` or `!shop` as the names of clusters, unless a cluster has a label of that key. */
export function withNames(selector: Selector, clusters: readonly { name: string; labels: Labels }[]): Selector {
  const isName = ({ key, values }: Requirement) =>
    values.length === 0 &&
    clusters.some(({ name }) => name === key) &&
    !clusters.some(({ labels }) => Object.hasOwn(labels, key));
  const named = (given: Requirement["operator"], operator: Requirement["operator"]): Selector => {
    const values = selector.filter((term) => term.operator === given && isName(term)).map(({ key }) => key);
    return values.length > 0 ? [{ key: CLUSTER_LABEL, operator, values }] : [];
  };
  return [...named("Exists", "In"), ...named("DoesNotExist", "NotIn"), ...selector.filter((term) => !isName(term))];
}

/** A cluster's labels as its config gives them: only such as a selector can name. */
export const clusterLabels = labels.transform((given, context): Labels => {
  const entries = Object.entries(given);
  if (entries.length > MOST_LABELS) return refuse(context, `must have at most ${MOST_LABELS} labels`);
  for (const [key, value] of entries) {
    if (key === CLUSTER_LABEL) return refuse(context, "is set by Kerf, to the cluster's name", [key]);
    if (!new RegExp(`^${KEY}$`).test(key)) return refuse(context, "is not a label's key", [key]);
    if (!VALUE.test(value))
      return refuse(context, `must be up to 100 letters, digits, ., - and _, not ${showValue(value)}`, [key]);
  }
  return given;
});

/** Of a limit, a rollout or a wave. */
export const fleetName = parsedText("up to 63 letters, digits, ., - and _", (text) =>
  /^[A-Za-z0-9][\w.-]{0,62}$/.test(text) ? text : undefined,
);

/** For a list whose entries are known by name. */
export function checkNamesDiffer(entries: readonly { name: string }[], context: z.RefinementCtx): void {
  const index = entries.findIndex(({ name }, at) => entries.findIndex((other) => other.name === name) < at);
  if (index >= 0) refuse(context, "is the name of an earlier entry too", [index, "name"]);
}

export const API_VERSION = z.literal("kerf.dev/v1").optional();
