import { systemClock } from "../clients/clock.ts";
import { connectKube } from "../clients/kube-api.ts";
import { snapshotLines } from "../producers/snapshot.ts";
import { counted } from "../schemas/values/text.ts";
import type { DumpFlags } from "./flags.ts";
import { writeLines } from "./out-file.ts";
import type { Terminal } from "./terminal.ts";

export async function dump(terminal: Terminal, { out, kubeconfig, context }: DumpFlags): Promise<void> {
  const { kube } = connectKube({ ...terminal.env, ...(kubeconfig && { KUBECONFIG: kubeconfig }) }, {}, context);
  const lines = snapshotLines(kube, {
    clock: systemClock,
    warn: terminal.warn,
    onProgress: (kind, objects) =>
      out !== "-" && terminal.status(`Listing ${kind}: ${counted(objects, "object")} so far`),
  });
  await writeLines(terminal, "--out", out, lines);
  terminal.status("");
}
