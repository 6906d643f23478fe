import { z } from "zod";
import { scenarioDuration } from "../../schemas/scenario.ts";
import { DEFAULT_SETTINGS, type WorldSettings } from "../world/settings.ts";

/** With none of these, time could stand still. */
const NEVER_ZERO = ["callMs", "watchMs", "scheduleMs", "controllerMs", "cloudControllerMs"];

function fieldFor(key: string, standard: unknown): [string, z.ZodType] {
  const duration = scenarioDuration.refine((ms) => ms > 0 || !NEVER_ZERO.includes(key), "must be more than 0");
  if (key.endsWith("Ms")) return [key.slice(0, -2), duration];
  if (typeof standard === "number") return [key, z.int().positive()];
  return [key, typeof standard === "boolean" ? z.boolean() : z.string().min(1)];
}

const fields = Object.entries(DEFAULT_SETTINGS).map(([key, standard]) => fieldFor(key, standard));

/** The world's settings as a file gives them: `boot: 45s` for `bootMs`. */
export const GivenSettings = z
  .strictObject(Object.fromEntries(fields))
  .partial()
  .transform((given): Partial<WorldSettings> =>
    Object.fromEntries(
      Object.entries(given).map(([key, value]) => [key in DEFAULT_SETTINGS ? key : `${key}Ms`, value]),
    ),
  );
