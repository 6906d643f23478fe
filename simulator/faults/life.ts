import type { VirtualTime } from "../time/virtual-time.ts";

/** A promise of its own each time, so that whatever waits on it can be collected. */
const never = <T>() => new Promise<T>(() => undefined);

/** Whether a process runs. All that it does passes `step`, and all that reaches it passes `deliver`. */
export class Life {
  isDead = false;
  /** Each append and each call counts twice: just before it leaves the process, and just after. */
  moments = 0;
  diesAtMoment = Infinity;
  #isPaused = false;
  readonly #held: (() => void)[] = [];

  constructor(
    private readonly time: VirtualTime,
    private readonly onDeath: () => void,
  ) {}

  die(): void {
    if (this.isDead) return;
    this.isDead = true;
    this.#held.length = 0;
    this.onDeath();
  }

  pause(): void {
    this.#isPaused = true;
  }

  resume(): void {
    this.#isPaused = false;
    this.#release();
  }

  deliver(action: () => void): void {
    if (this.isDead) return;
    if (this.#isPaused || this.#held.length > 0) this.#held.push(action);
    else action();
  }

  /** Settles as `work` does, once the process can take note. */
  hear<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve) => {
      const settle = () => this.deliver(() => resolve(work));
      work.then(settle, settle);
    });
  }

  /** Something that leaves the process. What has left may land, even if the process dies. */
  step<T>(send: () => Promise<T>): Promise<T> {
    if (!this.#survives()) return never();
    const answer = this.hear(send());
    this.#survives();
    return answer;
  }

  /** Something that takes no time and changes nothing outside. */
  unlessDead<T>(work: () => Promise<T>): Promise<T> {
    return this.isDead ? never() : work();
  }

  #survives(): boolean {
    if (!this.isDead && ++this.moments >= this.diesAtMoment) this.die();
    return !this.isDead;
  }

  /** One at a time, as an event loop would. */
  #release(): void {
    if (this.#isPaused || this.#held.length === 0) return;
    this.time.after(0, () => this.#release());
    this.#held.shift()?.();
  }
}
