import { messageOf } from "../schemas/errors.ts";
import type { Logger } from "./environment.ts";

export type Dependency = "API server" | "log" | "lifeboat" | "controller";

const MOST_CAUSES = 20;

/** What cannot be reached, and why. An outage logs each of its causes once, though they take turns as brokers do. */
export class Problems extends Map<Dependency, string> {
  readonly #logged = new Map<Dependency, string[]>();

  constructor(private readonly logger: Logger) {
    super();
  }

  note(dependency: Dependency, error: unknown): void {
    const cause = messageOf(error);
    const logged = this.#logged.get(dependency) ?? [];
    const earlier = this.has(dependency) ? logged : [];
    this.set(dependency, cause);
    if (earlier.includes(cause)) return;
    this.#logged.set(dependency, [...earlier, cause].slice(-MOST_CAUSES));
    this.logger.error({ dependency, cause }, `The ${dependency} failed; retrying`);
  }
}
