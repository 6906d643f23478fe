import { generatePath } from "react-router";
import type { ApiError, ErrorCode, SAME_ORIGIN_HEADER } from "../../schemas/api/common.ts";
import type { RequestOf, ResponseOf, RouteName, ROUTES } from "../../schemas/api/routes.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { queryOf, type Values } from "../paths.ts";
import { fetchNoted, untilGivenUp } from "./connection.ts";
import { token } from "./token.ts";

/** Calls name a route by method and path. The compiler checks both, and zod stays out of the bundle. */
type Routes = { [Name in RouteName as `${(typeof ROUTES)[Name]["method"]} ${(typeof ROUTES)[Name]["path"]}`]: Name };

/** The server answers these from memory, so their silence is its own. */
const PROBES: readonly string[] = ["/api/status", "/api/session"];

/** A question about a log takes as long as it takes. */
function patienceMsOf(method: string | undefined, path: string): number | undefined {
  if (PROBES.includes(path)) return 10 * SECOND;
  return method === "GET" || path.startsWith("/api/clusters/:cluster/") ? undefined : 30 * SECOND;
}

export class RequestError extends Error {
  constructor(
    readonly code: ErrorCode | "Unreachable",
    message: string,
  ) {
    super(message);
  }
}

export const hasCode = (error: unknown, ...codes: RequestError["code"][]): boolean =>
  error instanceof RequestError && codes.includes(error.code);

export function credentials(bearer = token.get()): Record<string, string> {
  const proof: Record<typeof SAME_ORIGIN_HEADER, string> = { "x-kerf-request": "1" };
  return bearer ? { ...proof, authorization: `Bearer ${bearer}` } : proof;
}

export async function request<Route extends keyof Routes>(
  route: Route,
  parts: Partial<RequestOf<Routes[Route]>> & { signal?: AbortSignal; bearer?: string } = {},
): Promise<ResponseOf<Routes[Route]>> {
  const [method, path = ""] = route.split(" ");
  const { params, query = {}, body } = parts as { params?: Record<string, string>; query?: Values; body?: object };
  const headers = { ...credentials(parts.bearer), ...(body && { "content-type": "application/json" }) };
  const late = new AbortController();
  const patienceMs = patienceMsOf(method, path);
  const timer = patienceMs && setTimeout(() => late.abort(), patienceMs);
  let response: Response;
  let answer: unknown;
  try {
    response = await fetchNoted(generatePath(path, params) + queryOf(query), {
      method,
      headers,
      body: JSON.stringify(body),
      signal: AbortSignal.any([parts.signal ?? [], late.signal, untilGivenUp()].flat()),
    });
    answer = await response.json();
  } catch {
    // Kerf always answers in JSON, so anything else comes from a proxy that cannot reach it.
    throw new RequestError("Unreachable", `Kerf does not answer at ${location.host}.`);
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return answer as ResponseOf<Routes[Route]>;
  const { error = "Internal", message = `The server answered ${response.status}.` } = answer as Partial<ApiError>;
  throw new RequestError(error, message);
}
