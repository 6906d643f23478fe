// As much of an API server as an observer needs, over a generated cluster. No real one holds 150,000 pods on a laptop.
import { once } from "node:events";
import { createReadStream, openSync, readSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { KUBE_KINDS } from "../../../dist/schemas/kube-kinds.js";
import { dumpFileOf } from "../cluster.js";
import { withManagedFields } from "../cluster/metadata.js";

/** Where each object lies in the dump, which has one on each line, in ASCII. */
async function placesByPlural(path) {
  const places = new Map(Object.values(KUBE_KINDS).map(({ plural }) => [plural, []]));
  let offset = 0;
  for await (const line of createInterface({ input: createReadStream(path, { highWaterMark: 2 ** 20 }) })) {
    const kind = /^\{"apiVersion":"[^"]+","kind":"(\w+)"/.exec(line)?.[1];
    if (kind) places.get(KUBE_KINDS[kind].plural).push({ kind, offset, length: line.lastIndexOf("}") + 1 });
    offset += line.length + 1;
  }
  return places;
}

export async function startApiServer(size) {
  const path = dumpFileOf(size);
  const [file, places] = [openSync(path), await placesByPlural(path)];
  const managedFields = new Map();
  /** With the `managedFields` that the dump lacks, which are nearly half of what a real server sends. */
  function read({ kind, offset, length }) {
    const bytes = Buffer.allocUnsafe(length);
    readSync(file, bytes, 0, length, offset);
    const text = bytes.toString("latin1");
    if (!managedFields.has(kind))
      managedFields.set(kind, JSON.stringify(withManagedFields(JSON.parse(text)).metadata.managedFields));
    return text.replace('"resourceVersion":', `"managedFields":${managedFields.get(kind)},$&`);
  }

  let podWatch;
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    const plural = pathname.split("/").at(-1);
    response.setHeader("content-type", "application/json");
    if (pathname.endsWith("/namespaces/kube-system")) return response.end(read(places.get("namespaces")[0]));
    if (searchParams.has("watch")) {
      response.flushHeaders();
      if (plural === "pods") podWatch = response;
      return setTimeout(() => response.end(), 1000 * searchParams.get("timeoutSeconds")).unref();
    }
    const all = places.get(plural) ?? [];
    const from = Number(searchParams.get("continue"));
    const to = from + Number(searchParams.get("limit"));
    const metadata = { resourceVersion: "1", continue: to < all.length ? String(to) : undefined };
    response.end(`{"metadata":${JSON.stringify(metadata)},"items":[${all.slice(from, to).map(read)}]}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const pods = places.get("pods");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Two events: a pod goes, and one like it takes its place. Each index serves once. */
    replacePod(index) {
      if (!podWatch || podWatch.writableEnded) return;
      const old = read(pods.at(-1 - index));
      const next = old.replace('"metadata":{"name":"', "$&new-");
      podWatch.write(`{"type":"DELETED","object":${old}}\n{"type":"ADDED","object":${next}}\n`);
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
