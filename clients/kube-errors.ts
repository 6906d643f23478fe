import { STATUS_CODES } from "node:http";
import { z } from "zod";
import { messageOf, systemCodeOf } from "../schemas/errors.ts";
import { CallError } from "./call-error.ts";

const LONGEST_FOREIGN_MESSAGE = 200;

const Status = z.object({
  code: z.number().optional(),
  reason: z.string().optional(),
  message: z.string().optional(),
  details: z
    .object({
      name: z.string().optional(),
      causes: z.array(z.object({ reason: z.string().optional(), message: z.string().optional() })).optional(),
    })
    .optional(),
});

/** From a Status object, which is the body of a refusal or an ERROR event in a watch. */
export function statusError(body: unknown, httpStatus?: number, requestId?: string): CallError {
  const status = Status.safeParse(body).data ?? {};
  const code = httpStatus ?? status.code ?? 500;
  const message = status.message ?? `HTTP ${code}`;
  const budget = status.details?.causes?.find(({ reason }) => reason === "DisruptionBudget");
  if (budget || (code === 500 && message.includes("more than one PodDisruptionBudget")))
    return new CallError("refused", "DisruptionBudget", `${message} ${budget?.message ?? ""}`.trim(), requestId);
  // The API server names an object that it lacks. Any other 404, as for a missing CRD or from a proxy, says nothing of one.
  if (code === 404 && !status.details?.name) return new CallError("refused", "NotServed", message, requestId);
  const reason = code === 410 ? "Expired" : status.reason || (STATUS_CODES[code] ?? "Unknown").replaceAll(" ", "");
  const failure = code === 429 ? "throttled" : code >= 500 || code === 408 ? "unknown" : "refused";
  return new CallError(failure, reason, message, requestId);
}

export function responseError(text: string, httpStatus: number, requestId?: string): CallError {
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch {
    // Proxies, and the API server for a path that it does not serve, answer in plain text.
    body = { message: `HTTP ${httpStatus}: ${text.trim().slice(0, LONGEST_FOREIGN_MESSAGE)}` };
  }
  return statusError(body, httpStatus, requestId);
}

/** For a call that got no answer, or none that could be read. */
export function transportError(server: string, error: unknown): CallError {
  if (error instanceof CallError) return error;
  return new CallError("unknown", systemCodeOf(error) ?? "BadResponse", `API server ${server}: ${messageOf(error)}`);
}
