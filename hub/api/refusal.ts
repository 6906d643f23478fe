import { NotFound as NotInLog } from "../../analysis/views/not-found.ts";
import type { ApiError, ErrorCode } from "../../schemas/api/common.ts";
import { InputError, messageOf } from "../../schemas/errors.ts";
import { Conflict, NotFound, NotWriting } from "../hub.ts";

export const STATUS_OF: Record<ErrorCode, number> = {
  BadRequest: 400,
  Unauthorized: 401,
  Forbidden: 403,
  NotFound: 404,
  Conflict: 409,
  TooLarge: 413,
  Busy: 429,
  Internal: 500,
  LogUnreadable: 502,
  Unavailable: 503,
};

/** A request that is not answered, and why, in words for whoever sent it. */
export class Refusal extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

function codeOf(error: unknown): ErrorCode {
  if (error instanceof Refusal) return error.code;
  if (error instanceof NotFound || error instanceof NotInLog) return "NotFound";
  if (error instanceof Conflict) return "Conflict";
  if (error instanceof NotWriting) return "Unavailable";
  return error instanceof InputError ? "BadRequest" : "Internal";
}

export const apiErrorOf = (error: unknown): ApiError => ({ error: codeOf(error), message: messageOf(error) });
