import { Agent, request } from "node:https";
import type { IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { CLUSTER } from "./catalog.ts";

/** Whatever the API server returns; tests read it freely. */
export type Json = ReturnType<typeof JSON.parse>;

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata?: { name?: string; namespace?: string; [field: string]: unknown };
  [field: string]: unknown;
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

function collectionOf({ apiVersion, kind, metadata }: Manifest): string {
  const plural = kind.toLowerCase().replace(/(?<![aeiou])y$/, "ie") + (kind.endsWith("s") ? "es" : "s");
  const namespace = metadata?.namespace ? `/namespaces/${metadata.namespace}` : "";
  return `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}${namespace}/${plural}`;
}
const pathOf = (object: Manifest) => `${collectionOf(object)}/${object.metadata?.name}`;

/** The tests' own way into the cluster. It shares no code with the client under test. Objects are named by manifest. */
export class Admin {
  /** As EKS and its instances' tags have it. */
  clusterName = CLUSTER;
  readonly #agent: Agent;

  constructor(
    readonly server: string,
    readonly ca: Buffer,
    readonly token: string,
  ) {
    this.#agent = new Agent({ ca, keepAlive: true, maxSockets: 16, timeout: 20_000 });
  }

  request(method: string, path: string, body?: object, contentType = "application/json", more = {}): Promise<Json> {
    const payload = body ? JSON.stringify(body) : "";
    const headers = {
      authorization: `Bearer ${this.token}`,
      "content-type": contentType,
      "content-length": Buffer.byteLength(payload),
      ...more,
    };
    return new Promise((resolve, reject) => {
      request(this.server + path, { method, headers, agent: this.#agent }, (response) => {
        text(response).then((answer) => {
          const status = response.statusCode ?? 0;
          if (status >= 300) reject(new ApiError(status, `${method} ${path}: ${answer}`));
          else resolve(answer.startsWith("{") ? JSON.parse(answer) : answer);
        }, reject);
      })
        .on("error", reject)
        .end(payload);
    });
  }

  create = (object: Manifest) => this.request("POST", collectionOf(object), object);
  get = (object: Manifest) => this.request("GET", pathOf(object));
  replace = (object: Manifest) => this.request("PUT", pathOf(object), object);
  delete = (object: Manifest, options?: object) => this.request("DELETE", pathOf(object), options);
  patch = (object: Manifest, patch: object) =>
    this.request("PATCH", pathOf(object), patch, "application/merge-patch+json");

  /** Undefined if there is no such object. */
  async find(object: Manifest): Promise<Json> {
    try {
      return await this.get(object);
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) return undefined;
      throw error;
    }
  }

  /** Across all namespaces. */
  async list(apiVersion: string, kind: string): Promise<Json[]> {
    const { items } = await this.request("GET", collectionOf({ apiVersion, kind }));
    return items.map((item: object) => ({ apiVersion, kind, ...item }));
  }

  /** Gives every object of a kind as `ADDED`, then every change. It fails if the API server goes away. */
  async *watch(apiVersion: string, kind: string): AsyncGenerator<{ type: string; object: Json }> {
    const options = { ca: this.ca, agent: false, headers: { authorization: `Bearer ${this.token}` } };
    const collection = collectionOf({ apiVersion, kind });
    const { items, metadata } = await this.request("GET", collection);
    for (const item of items) yield { type: "ADDED", object: { apiVersion, kind, ...item } };
    // The API server ends each watch within the hour.
    for (let version = metadata.resourceVersion; ;) {
      const url = `${this.server}${collection}?watch=1&allowWatchBookmarks=1&resourceVersion=${version}`;
      const input = await new Promise<IncomingMessage>((resolve, reject) =>
        request(url, options, resolve).on("error", reject).end(),
      );
      for await (const line of createInterface({ input })) {
        const { type, object } = JSON.parse(line);
        if (!object || type === "ERROR") throw new Error(`The watch of each ${kind} failed: ${line}`);
        version = object.metadata.resourceVersion;
        if (type !== "BOOKMARK") yield { type, object };
      }
    }
  }

  /** Built-in kinds merge conditions by type; custom resources have no strategic merge. */
  patchStatus(object: Manifest, status: object): Promise<Json> {
    const strategy = object.apiVersion.startsWith("karpenter") ? "merge-patch" : "strategic-merge-patch";
    return this.request("PATCH", `${pathOf(object)}/status`, { status }, `application/${strategy}+json`);
  }

  disconnect(): void {
    this.#agent.destroy();
  }
}
