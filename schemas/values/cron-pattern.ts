/** Karpenter reads schedules with robfig/cron, whose grammar differs from croner's. Plain lists mean the same to both. */

const MACRO = /^@(annually|yearly|monthly|weekly|daily|midnight|hourly)$/;
const TERM = /^(?:([*?])|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/;

const FIELDS = [
  { min: 0, max: 59, names: [] },
  { min: 0, max: 23, names: [] },
  { min: 1, max: 31, names: [] },
  { min: 1, max: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") },
  { min: 0, max: 6, names: "sun mon tue wed thu fri sat".split(" ") },
];
type Field = (typeof FIELDS)[number];

function numberOf(text: string, { min, names }: Field): number {
  const index = names.indexOf(text.toLowerCase());
  if (index >= 0) return min + index;
  return /^\d+$/.test(text) ? Number(text) : NaN;
}

/** `*` is kept where a term is one: a day must match both day fields if either has it, and otherwise either. */
function listOf(text: string, field: Field): string | undefined {
  const values = new Set<number>();
  let star = false;
  for (const term of text.split(",")) {
    const [, any, first = "", last, step] = TERM.exec(term) ?? [];
    const from = any ? field.min : numberOf(first, field);
    // `5/15` runs from 5 to the field's end.
    const to = last ? numberOf(last, field) : any || step ? field.max : from;
    const by = Number(step ?? 1);
    if (!(field.min <= from && from <= to && to <= field.max && by > 0)) return undefined;
    if (any && by === 1) star = true;
    for (let value = from; value <= to; value += by) values.add(value);
  }
  return star ? "*" : [...values].join(",");
}

/** The schedule for croner. Undefined unless it is five cron fields, or a macro such as `@daily`. */
export function patternOf(schedule: string): string | undefined {
  if (MACRO.test(schedule)) return schedule;
  const texts = schedule.trim().split(/\s+/);
  const lists = FIELDS.map((field, index) => listOf(texts[index] ?? "", field));
  return texts.length === FIELDS.length && lists.every(Boolean) ? lists.join(" ") : undefined;
}
