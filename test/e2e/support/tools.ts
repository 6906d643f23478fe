import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { TOOLS_DIR } from "./processes.ts";

const PACKAGES = [
  "kubernetes-server=1.34.3",
  "kubernetes-client=1.34.3",
  "etcd=3.4.16",
  "moto=5.1.22",
  "flask=3.1.3",
  "flask-cors=6.0.2",
];
/** Named for its contents, so that another version is installed afresh. */
const PREFIX = join(TOOLS_DIR, `conda-${createHash("sha256").update(PACKAGES.join()).digest("hex").slice(0, 8)}`);
const INSTALLED = join(PREFIX, "installed");

export const tool = (name: string) => join(PREFIX, "bin", name);

/** Vitest's global setup: installs the control plane and moto, unless an earlier run has. */
export function setup(): void {
  if (existsSync(INSTALLED)) return;
  const args = ["create", "--yes", "--quiet", "--prefix", PREFIX, "--channel", "conda-forge", ...PACKAGES];
  const { error, status } = spawnSync("micromamba", args, { stdio: ["ignore", 2, 2] });
  if (error)
    throw new Error("The end-to-end tests need micromamba on the PATH, to install Kubernetes", { cause: error });
  if (status !== 0) throw new Error(`micromamba could not install ${PACKAGES.join(", ")} into ${PREFIX}`);
  writeFileSync(INSTALLED, "");
}
