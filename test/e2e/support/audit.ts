/** The API server's own record of what each Kerf asked of it. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "./admin.ts";
import { MODES, userOf, type Mode } from "./chart.ts";

const logIn = (dir: string) => join(dir, "audit.ndjson");

export function auditFlags(dir: string) {
  const rules = [{ level: "Metadata", users: MODES.map(userOf), omitStages: ["RequestReceived"] }];
  const policy = join(dir, "audit-policy.json");
  writeFileSync(policy, JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules }));
  return { "audit-policy-file": policy, "audit-log-path": logIn(dir) };
}

export interface AuditedRequest {
  verb: string;
  uri: string;
  resource?: string;
  status?: number;
  atMs: number;
}

/** A line is cut short where the API server was killed, or is still writing. */
function parsed(line: string): Json[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}

export function requestsBy(dir: string, mode: Mode): AuditedRequest[] {
  const lines = existsSync(logIn(dir)) ? readFileSync(logIn(dir), "utf8").split("\n") : [];
  return lines
    .flatMap(parsed)
    .filter(({ user }) => user.username === userOf(mode))
    .map(({ verb, requestURI, objectRef, responseStatus, requestReceivedTimestamp }) => ({
      verb,
      uri: requestURI,
      resource: objectRef?.resource,
      status: responseStatus?.code,
      atMs: Date.parse(requestReceivedTimestamp),
    }));
}

/** Asking who one is, or what one may do, is a create that stores nothing. */
export const isWrite = ({ verb, resource }: AuditedRequest) =>
  !["get", "list", "watch"].includes(verb) && !resource?.startsWith("selfsubject");

/**
 * What the chart's roles refused, and every write that an observer tried. An API server refuses everything until it
 * has read the roles, so refusals while it was `starting` do not count.
 */
export function breachesIn(dir: string, starting: { fromMs: number; untilMs: number }[]): string[] {
  const isRefused = ({ status, atMs }: AuditedRequest) =>
    status === 403 && !starting.some(({ fromMs, untilMs }) => atMs >= fromMs && atMs <= untilMs);
  const breaches = MODES.flatMap((mode) =>
    requestsBy(dir, mode)
      .filter((request) => isRefused(request) || (mode === "observe" && isWrite(request)))
      .map(({ verb, uri, status }) => `${mode}: ${verb} ${uri} (${status})`),
  );
  return [...new Set(breaches)];
}
