/** Runs something that goes on until it is told to stop. */
export async function untilInterrupted(run: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const stop = new AbortController();
  const abort = () => stop.abort();
  // npm passes a terminal's Ctrl-C on, so it can come twice.
  process.on("SIGINT", abort).on("SIGTERM", abort);
  await run(stop.signal).finally(() => process.off("SIGINT", abort).off("SIGTERM", abort));
}
