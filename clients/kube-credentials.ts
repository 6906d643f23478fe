import type { User } from "@kubernetes/client-node/dist/config_types.js";
import { ExecAuth } from "@kubernetes/client-node/dist/exec_auth.js";
import { FileAuth } from "@kubernetes/client-node/dist/file_auth.js";
import { readFileSync } from "node:fs";
import type { OutgoingHttpHeaders } from "node:http";
import type { RequestOptions } from "node:https";
import { messageOf } from "../schemas/errors.ts";
import { MINUTE } from "../schemas/values/time.ts";
import { CallError } from "./call-error.ts";
import { Exec, type KubeTarget } from "./kube-config.ts";

export type Access = Omit<RequestOptions, "headers"> & { headers: OutgoingHttpHeaders };

const RECHECK_MS = MINUTE;

/** The TLS options and headers of a request. Concurrent requests share one run of a credential plugin. */
export class KubeCredentials {
  #exec = new ExecAuth();
  #cached: { access: Promise<Access>; untilMs: number } | undefined;

  constructor(private readonly target: KubeTarget) {}

  current(): Promise<Access> {
    if (this.#cached && performance.now() < this.#cached.untilMs) return this.#cached.access;
    const access: Promise<Access> = this.#load().catch((error: unknown) => {
      this.discard(access);
      const message = `No credentials for the user "${this.target.user.name}": ${messageOf(error).trim()}`;
      throw new CallError("refused", "NoCredentials", message);
    });
    this.#cached = { access, untilMs: performance.now() + RECHECK_MS };
    return access;
  }

  /** Makes the next request fetch new credentials, unless `refused` has been replaced already. */
  discard(refused: Promise<Access>): void {
    if (this.#cached?.access !== refused) return;
    this.#cached = undefined;
    this.#exec = new ExecAuth();
  }

  async #load(): Promise<Access> {
    const { cluster, user } = this.target;
    const access: Access = {
      headers: user.impersonateUser ? { "Impersonate-User": user.impersonateUser } : {},
      ca: pem(cluster.caData),
      cert: pem(user.certData, user.certFile),
      key: pem(user.keyData, user.keyFile),
      ...(cluster.tlsServerName && { servername: cluster.tlsServerName }),
      ...(cluster.skipTLSVerify && { rejectUnauthorized: false }),
    };
    const tokenFile = new FileAuth();
    if (cluster.proxyUrl || (user.authProvider && !tokenFile.isAuthProvider(user)))
      await this.#applyWholeLibrary(access);
    else if (user.token) access.headers.Authorization = `Bearer ${user.token}`;
    else if (user.authProvider) await tokenFile.applyAuthentication(user, access);
    else if (user.exec) await this.#exec.applyAuthentication(withExecInfo(user), access);
    else if (user.username) access.auth = `${user.username}:${user.password ?? ""}`;
    // Token files usually end in a newline.
    const { Authorization } = access.headers;
    if (typeof Authorization === "string") access.headers.Authorization = Authorization.trim();
    return access;
  }

  /** Proxies and auth providers are rare, and only the heavy part of the package knows them. */
  async #applyWholeLibrary(access: Access): Promise<void> {
    const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js");
    const { cluster, user } = this.target;
    const config = new KubeConfig();
    config.loadFromClusterAndUser(cluster, user.exec ? withExecInfo(user) : user);
    await config.applyToHTTPSOptions(access);
    if (!cluster.proxyUrl) delete access.agent;
  }
}

function pem(base64?: string, file?: string): Buffer | undefined {
  if (base64) return Buffer.from(base64, "base64");
  return file ? readFileSync(file) : undefined;
}

/** Plugins such as `aws eks get-token` learn from this variable which version to answer in. */
function withExecInfo(user: User): User {
  const exec = Exec.parse(user.exec);
  const value = JSON.stringify({ apiVersion: exec.apiVersion, kind: "ExecCredential", spec: { interactive: false } });
  return { ...user, exec: { ...exec, env: [...(exec.env ?? []), { name: "KUBERNETES_EXEC_INFO", value }] } };
}
