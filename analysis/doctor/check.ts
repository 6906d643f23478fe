import { messageOf } from "../../schemas/errors.ts";

export interface Finding {
  /** `failed`: Kerf would not work in this mode. `warning`: it would, but somebody should know. */
  status: "ok" | "warning" | "failed" | "skipped";
  message: string;
  details: string[];
}

const finding =
  (status: Finding["status"]) =>
  (message: string, details: string[] = []): Finding => ({ status, message, details });

export const ok = finding("ok");
export const warning = finding("warning");
export const failed = finding("failed");
export const skipped = finding("skipped");

/** A check that cannot be made has failed, and the others go on. */
export const attempt = (check: () => Finding | Promise<Finding>): Promise<Finding> =>
  Promise.resolve()
    .then(check)
    .catch((error: unknown) => failed(messageOf(error)));
