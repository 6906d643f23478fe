import { send } from "@fastify/send";
import type { FastifyReply, FastifyRequest } from "fastify";
import { fileURLToPath } from "node:url";
import { Refusal } from "./refusal.ts";

export const BUILT_DASHBOARD = fileURLToPath(new URL("../../web/", import.meta.url));

/** Sent with every answer. Nothing inline runs, and nothing comes from or goes to another host. */
export const SECURITY_HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; font-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

/** An asset's name holds the hash of its content. */
const ASSET = /^\/assets\/[\w.-]+$/;
const TOP_FILE = /^\/[\w-]+\.(svg|png|ico|txt|js|css|webmanifest)$/;

/** The page's files, and the page itself for any other path, so that each view has an address. */
export async function sendDashboard(root: string, request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
  const [path = "/"] = request.url.split("?");
  const isAsset = ASSET.test(path);
  const isFile = isAsset || TOP_FILE.test(path);
  const sent = await send(request.raw, isFile ? path : "/index.html", {
    root,
    acceptRanges: false,
    cacheControl: false,
  });
  if (sent.type !== "file" && sent.statusCode !== 412) {
    if (isFile) throw new Refusal("NotFound", `There is no file ${path}.`);
    throw new Refusal("Unavailable", "The dashboard has not been built: run npm run build. The API works without it.");
  }
  const caching = isAsset ? "public, max-age=31536000, immutable" : "no-cache";
  return reply.code(sent.statusCode).headers(sent.headers).header("cache-control", caching).send(sent.stream);
}
