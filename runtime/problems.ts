import { messageOf } from "../schemas/errors.ts";
import type { Logger } from "./environment.ts";

export type Dependency = "API server" | "log" | "lifeboat" | "controller";

/** What cannot be reached, and why. Each new cause is logged once. */
export class Problems extends Map<Dependency, string> {
  constructor(private readonly logger: Logger) {
    super();
  }

  note(dependency: Dependency, error: unknown): void {
    const cause = messageOf(error);
    if (this.get(dependency) !== cause) this.logger.error({ dependency, cause }, `The ${dependency} failed; retrying`);
    this.set(dependency, cause);
  }
}
