import { printable } from "../schemas/values/text.ts";

/** HTML that has been made safe. */
export class Markup {
  constructor(readonly text: string) {}
}

type Part = string | number | Markup | false | readonly Part[];

function textOf(part: Part): string {
  if (part instanceof Markup) return part.text;
  if (typeof part === "object") return part.map(textOf).join("");
  if (part === false) return "";
  const shown = `${part}`.split("\n").map(printable).join("\n");
  return shown.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template whose every value is escaped, unless it came from a template itself. */
export const markup = (strings: TemplateStringsArray, ...parts: Part[]): Markup =>
  new Markup(strings.map((text, at) => text + textOf(parts[at] ?? false)).join(""));
