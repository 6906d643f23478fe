/** The text forms of a pool's settings, which annotations and the config file share. */
import { z } from "zod";
import { POOL_HASH } from "../digests.ts";
import { Concern, PoolSettings } from "../objects/node-pool.ts";
import type { DurationOrNever } from "../values/scalars.ts";
import { isTimeZone } from "../values/schedule.ts";
import { parseDuration } from "../values/time.ts";
import { ANNOTATION } from "../well-known.ts";
import { parsedText } from "./fields.ts";
import { poolRepairText, rebalanceText, repairAfterText, repairBreakerText } from "./repair-settings.ts";

export const durationText = parsedText("a duration in whole s, m and h, such as 90s or 1h30m", parseDuration);

export const durationOrNeverText = parsedText<DurationOrNever>(
  "Never, or a duration in whole s, m and h, such as 90s or 1h30m",
  (text) => (text === "Never" ? text : parseDuration(text)),
);

/** The concerns come out in one fixed order, each once. Empty text pauses nothing. */
export const pauseText = parsedText(`all, or a comma-separated list of ${Concern.options.join(", ")}`, (text) => {
  const names = text.split(",").flatMap((name) => name.trim() || []);
  if (!names.every((name) => name === "all" || Concern.safeParse(name).success)) return undefined;
  return Concern.options.filter((concern) => names.includes("all") || names.includes(concern));
});

export const timezoneText = parsedText("an IANA time zone such as Europe/Berlin", (text) =>
  /^[A-Za-z]/.test(text) && isTimeZone(text) ? text : undefined,
);

export const percentText = parsedText("a whole percentage such as 5%", (text) =>
  /^(100|\d{1,2})%?$/.test(text) ? Number.parseInt(text) : undefined,
);

export const preferencesText = parsedText("steer or respect", (text) =>
  PoolSettings.shape.preferences.options.find((option) => option === text),
);

export const buyAheadText = parsedText("auto or off", (text) => PoolSettings.shape.buyAhead.safeParse(text).data);

export const steerScaleDownText = parsedText(
  "on or off",
  (text) => PoolSettings.shape.steerScaleDown.safeParse(text).data,
);

export const surgeText = parsedText("auto or never", (text) => PoolSettings.shape.surge.safeParse(text).data);

export const PoolAnnotations = z.object({
  [ANNOTATION.emptyAfter]: durationOrNeverText.nullish(),
  [ANNOTATION.unusedAfter]: durationOrNeverText.nullish(),
  [ANNOTATION.buyAhead]: buyAheadText.nullish(),
  [ANNOTATION.steerScaleDown]: steerScaleDownText.nullish(),
  [ANNOTATION.minSaving]: percentText.nullish(),
  [ANNOTATION.preferences]: preferencesText.nullish(),
  [ANNOTATION.timezone]: timezoneText.nullish(),
  [ANNOTATION.pause]: pauseText.nullish(),
  [POOL_HASH]: z.unknown().optional(),
  [`${POOL_HASH}-version` as const]: z.unknown().optional(),
  [ANNOTATION.repair]: poolRepairText.nullish(),
  [ANNOTATION.repairAfter]: repairAfterText.nullish(),
  [ANNOTATION.repairBreaker]: repairBreakerText.nullish(),
  [ANNOTATION.rebalance]: rebalanceText.nullish(),
  [ANNOTATION.surge]: surgeText.nullish(),
});
