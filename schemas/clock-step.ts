import { z } from "zod";
import { TimeMs } from "./values/scalars.ts";

/** The writer's time was wrong, and has moved by this much. No other record may be earlier than the one before it. */
export const ClockStep = z.object({ byMs: z.int() });
export type ClockStep = z.infer<typeof ClockStep>;

/** The record at which a log's time went back, and the time that it went back to. */
export const SetBack = z.object({ seq: z.int(), atMs: TimeMs });
export type SetBack = z.infer<typeof SetBack>;
