import { InputError } from "../../schemas/errors.ts";
import { Catalog } from "../../schemas/objects/catalog.ts";
import { fieldOf, problemOf, showValue } from "../../schemas/problem.ts";
import { toMicros } from "../../schemas/values/scalars.ts";
import { readText } from "../dump/files.ts";
import { jsonDocuments, looksLikeJson } from "../dump/json.ts";

const INSTANCE_TYPE = /^[a-z][a-z0-9-]*\.[a-z0-9-]+$/;
/** In dollars an hour: the least that can be kept, and many times the dearest instance. */
const [LOWEST_PRICE, HIGHEST_PRICE] = [0.000001, 10_000];

const refusal = (...parts: string[]) => new InputError(parts.filter(Boolean).join(": "));

function objectIn(path: string, text: string, expected: string): object {
  try {
    const [value, ...more] = looksLikeJson(text) ? jsonDocuments(text) : [];
    if (typeof value === "object" && value !== null && !Array.isArray(value) && more.length === 0) return value;
  } catch (error) {
    throw error instanceof InputError ? refusal(path, error.message) : error;
  }
  const [first] = /\S.*/.exec(text) ?? [];
  throw refusal(
    path,
    `must be ${expected}, but ${first === undefined ? "is empty" : `starts with ${showValue(first)}`}`,
  );
}

function checkTypes(path: string, { types, zones = [] }: Catalog): void {
  if (types.length === 0) throw refusal(path, "types", "must not be empty");
  const seen = new Set<string>();
  for (const [index, type] of types.entries()) {
    const { name, offeredIn, onDemandMicros } = type;
    const refuse = (field: string, message: string) => refusal(path, fieldOf(["types", index, field]), message);
    if (seen.has(name)) throw refuse("name", `${showValue(name)} is listed twice`);
    seen.add(name);
    if (offeredIn?.some((position) => position >= zones.length)) throw refuse("offeredIn", "points past the zones");
    if (onDemandMicros === 0) throw refuse("onDemandMicros", "must be more than 0");
    for (const field of ["spotMicros", "windowsSpotMicros"] as const) {
      if (type[field] && type[field].length !== zones.length) throw refuse(field, "must have one entry a zone");
      if (type[field]?.includes(0)) throw refuse(field, "must hold null, not 0, where there is no price");
    }
  }
}

/** Reads what `kerf catalog` saved. */
export async function readCatalogFile(path: string): Promise<Catalog> {
  const expected = "one JSON object, as `kerf catalog` saves it";
  const raw = objectIn(path, await readText({ path, name: path }), expected);
  if (!("types" in raw)) throw refusal(path, "types", `is required: the file must be ${expected}`);
  const result = Catalog.safeParse(raw, { reportInput: true });
  if (!result.success) {
    const { field, message } = problemOf(result.error);
    throw refusal(path, field, message);
  }
  checkTypes(path, result.data);
  return result.data;
}

/** Reads dollars an hour by instance type, and gives millionths of a dollar. */
export async function readPricesFile(path: string): Promise<Record<string, number>> {
  const expected = 'one JSON object from instance type to dollars an hour, such as {"m6i.large": 0.096}';
  const text = await readText({ path, name: path });
  const entries: [string, unknown][] = Object.entries(objectIn(path, text, expected));
  if (entries.length === 0) throw refusal(path, `holds no prices; it must be ${expected}`);
  const prices = Object.fromEntries(
    entries.map(([type, dollars]) => {
      if (!INSTANCE_TYPE.test(type))
        throw refusal(path, showValue(type), `is not an instance type; the file must be ${expected}`);
      if (typeof dollars !== "number" || dollars < LOWEST_PRICE || dollars > HIGHEST_PRICE) {
        const range = `above 0 and at most ${HIGHEST_PRICE}`;
        throw refusal(path, showValue(type), `must be a number of dollars an hour ${range}, not ${showValue(dollars)}`);
      }
      return [type, toMicros(dollars)];
    }),
  );
  // JSON.parse keeps the last of two keys. By now every string in the text is known to be one.
  const twice = text.match(/"[^"]*"/g)?.find((key, at, keys) => keys.indexOf(key) < at);
  if (twice !== undefined) throw refusal(path, twice, "is listed twice: keep one region's prices, for Linux");
  return prices;
}
