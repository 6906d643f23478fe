import { z } from "zod";

export const Time = z.string().meta({ format: "date-time", description: "RFC 3339, in UTC" });
export const PerHour = z.number().describe("US dollars an hour");

/** A time that a caller gives. */
export const TimeParameter = z
  .string()
  .max(64)
  .describe("RFC 3339, UTC as in 2027-01-04 09:11:25 or 09:11:25, or counted from the log's last record, such as -2h");

/** The name of a Kubernetes object with its namespace, or of anything shorter. */
export const Name = z.string().min(1).max(512);

export const ClusterParameters = z.object({ cluster: Name.describe("A cluster's id, as /api/status gives it") });

export const VerdictKind = z.enum(["remove", "wait", "keep"]);

export const Amounts = z.object({ cpuMillis: z.number(), memoryBytes: z.number() });
export type Amounts = z.infer<typeof Amounts>;

export const ErrorCode = z.enum([
  "BadRequest",
  "Unauthorized",
  "Forbidden",
  "NotFound",
  "Conflict",
  "TooLarge",
  "Busy",
  "LogUnreadable",
  "Unavailable",
  "Internal",
]);
export type ErrorCode = z.infer<typeof ErrorCode>;

/** The body of every answer whose status is 400 or more. */
export const ApiError = z.object({
  error: ErrorCode,
  message: z.string().describe("What is wrong and what to do about it, for a person"),
});
export type ApiError = z.infer<typeof ApiError>;

/** Stated in docs/reference/api.md, and by `/api/session`. */
export const LIMITS = {
  bodyBytes: 2 ** 20,
  streams: 100,
  whatIfs: 2,
  whatIfSeconds: 120,
  openLogs: 4,
  threadMebibytes: 2048,
  waitingRequests: 64,
  requestSeconds: 60,
  records: 500,
  seriesPoints: 600,
} as const;

export const Session = z.object({
  version: z.string(),
  server: z.enum(["hub", "controller", "demo"]).describe("kerf serve, kerf run or kerf demo"),
  canRead: z.boolean().describe("False until a token is sent, where one is needed"),
  canWrite: z.boolean(),
  why: z.string().optional().describe("Why the caller may not read, or else may not write"),
  acceptsTokens: z.boolean().describe("Whether a token could change that"),
  user: z.string().optional().describe("Who the fleet log would say wrote"),
  limits: z.record(z.string(), z.number()),
});
export type Session = z.infer<typeof Session>;

/** A write without a token carries this header, which a page of another origin cannot send. */
export const SAME_ORIGIN_HEADER = "x-kerf-request";
/** Without a token, the name that the caller gives for the fleet log, percent-encoded. */
export const USER_HEADER = "x-kerf-user";
/** On every answer. It is different in each process, so a caller can tell that the server has restarted. */
export const PROCESS_HEADER = "x-kerf-process";
