/** Processor time, garbage collection on other threads included. It means more than wall time on a shared machine. */
export function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

export async function cpuSecondsOf(work) {
  const start = cpuSeconds();
  await work();
  return cpuSeconds() - start;
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
