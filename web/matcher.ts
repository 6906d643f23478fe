type Labels = Readonly<Record<string, string>>;

/** `key=value`, `key!=value`, `key in (a,b)`, `key notin (a,b)`, `!key`, or else a word. */
const TERM = /([^\s,=!]+)\s*(!=|==?)\s*([^\s,]*)|([^\s,]+)\s+(in|notin)\s*\(([^)]*)\)|!([^\s,]+)|[^\s,]+/g;

function testOf([word, ...parts]: RegExpExecArray): (text: string, labels: Labels) => boolean {
  const [key, sign, list] = parts[0] ? parts : parts.slice(3);
  const absent = parts[6];
  if (absent) return (_, labels) => !Object.hasOwn(labels, absent);
  if (!key) return (text) => text.includes(word.toLowerCase());
  const values = new Set<string | undefined>(list?.split(",").map((value) => value.trim()));
  return (_, labels) => values.has(labels[key]) !== (sign === "!=" || sign === "notin");
}

/** Whether a filter lets something pass. Each word must be in its texts, in any case. Labels are exact, as in selectors. */
export function matcherOf(filter = ""): (texts: readonly (string | undefined)[], labels?: Labels) => boolean {
  const tests = Array.from(filter.matchAll(TERM), testOf);
  return (texts, labels = {}) => {
    const text = tests.length > 0 ? texts.join(" ").toLowerCase() : "";
    return tests.every((test) => test(text, labels));
  };
}
