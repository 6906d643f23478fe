/** The text forms of the settings of repair and interruption. */
import { DEFAULT_BREAKER, TOLERATED_MS, type BreakerLimits, type RepairAfter } from "../repair.ts";
import { parseDuration } from "../values/time.ts";
import { parsedText } from "./fields.ts";

const oneOf = <const Word extends string>(expected: string, words: readonly Word[]) =>
  parsedText(expected, (text) => words.find((word) => word === text));

/** `a=1,b=2`, each of `names` once at most. */
function parsePairs(text: string, names: readonly string[], parse: (value: string) => number | undefined) {
  const pairs: Record<string, number> = {};
  for (const pair of text.split(",")) {
    const [name = "", valueText = "", ...rest] = pair.split("=").map((part) => part.trim());
    const value = parse(valueText);
    if (!names.includes(name) || name in pairs || value === undefined || rest.length > 0) return undefined;
    pairs[name] = value;
  }
  return pairs;
}

const CONDITIONS = Object.keys(TOLERATED_MS);

export const repairAfterText = parsedText<RepairAfter>(
  `a duration such as 10m, or a list such as Ready=5m,KernelReady=1h (of ${CONDITIONS.join(", ")})`,
  (text) => {
    const all = parseDuration(text);
    if (all !== undefined) return { all, byCondition: {} };
    const byCondition = parsePairs(text, CONDITIONS, parseDuration);
    return byCondition && { byCondition };
  },
);

const parsePercent = (text: string) => (/^(100|\d{1,2})%$/.test(text) ? Number.parseInt(text) : undefined);

export const repairBreakerText = parsedText<BreakerLimits | "off">(
  "off, a percentage of unhealthy nodes such as 30%, or a list such as unhealthy=30%,hourly=20%",
  (text) => {
    if (text === "off") return text;
    const pairs = parsePairs(text.includes("=") ? text : `unhealthy=${text}`, ["unhealthy", "hourly"], parsePercent);
    return (
      pairs && {
        unhealthyPercent: pairs.unhealthy ?? DEFAULT_BREAKER.unhealthyPercent,
        hourlyPercent: pairs.hourly ?? DEFAULT_BREAKER.hourlyPercent,
      }
    );
  },
);

export const poolRepairText = oneOf("on or off", ["on", "off"]);
export const nodeRepairText = oneOf("on, off or now", ["on", "off", "now"]);
export const rebalanceText = oneOf("report or replace", ["report", "replace"]);
