import { systemClock } from "../clients/clock.ts";
import { connectKube } from "../clients/kube-api.ts";
import { release as releaseCluster, type Release } from "../runtime/release/index.ts";
import { counted } from "../schemas/values/text.ts";
import { CheckFailed } from "./options.ts";
import { section, table, type Line, type Terminal } from "./terminal.ts";

export interface ReleaseFlags {
  output: "text" | "json";
  dryRun?: boolean;
  force?: boolean;
}

function headline({ dryRun, changes, failures }: Release, server: string): string {
  const objects = counted(changes.length, "object");
  if (failures.length > 0) return `Changed ${objects} of ${server}, but not all. Mend what failed, and run it again.`;
  if (changes.length === 0) return `Nothing of Kerf's is left on ${server}.`;
  return dryRun
    ? `Would change ${objects} of ${server}. Nothing was changed.`
    : `Changed ${objects} of ${server}. Karpenter can be started.`;
}

function linesOf(result: Release, server: string): Line[] {
  const { dryRun, changes, failures, notes } = result;
  const rows = changes.map(({ kind, name, removed }) => [kind, name, removed.join(", ")]);
  const failed = failures.map(({ kind, name, message }) => [kind, name, message]);
  return [
    headline(result, server),
    ...section(dryRun ? "Would remove" : "Removed", table(rows, "  ")),
    ...section("Failed", table(failed, "  ")),
    ...section(
      "Notes",
      table(
        notes.map((note) => [note]),
        "  ",
      ),
    ),
  ];
}

export async function release(terminal: Terminal, flags: ReleaseFlags): Promise<void> {
  const { kube, server } = connectKube(terminal.env);
  const result = await releaseCluster(kube, systemClock, flags);
  const { managers, refused, failures } = result;
  const stillManaged = `Kerf still manages ${server}, and would put its marks back: ${managers.join("; ")}.`;
  if (refused) {
    terminal.complain(`error: ${stillManaged}`);
    terminal.complain("Set mode=observe or uninstall it, and wait for its pods to end. If it is dead, add --force.");
  } else if (managers.length > 0) terminal.warn(stillManaged);
  if (flags.output === "json") await terminal.json({ server, ...result });
  else if (!refused) await terminal.print(linesOf(result, server));
  if (refused || failures.length > 0) throw new CheckFailed();
}
