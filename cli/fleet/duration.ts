import { InputError } from "../../schemas/errors.ts";
import { parseGoDuration } from "../../schemas/values/time.ts";

export function durationOf(flag: string, text: string): number {
  const ms = parseGoDuration(text);
  if (ms === undefined) throw new InputError(`${flag}: ${JSON.stringify(text)} is not a duration such as 90s or 2h`);
  return ms;
}
