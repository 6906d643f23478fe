import { userInfo } from "node:os";
import { isLoopback } from "../../hub/api/access.ts";
import { parseTokens } from "../../hub/api/tokens.ts";
import { readText } from "../../producers/dump/files.ts";
import { ApiError, SAME_ORIGIN_HEADER, USER_HEADER, type ErrorCode } from "../../schemas/api/common.ts";
import type { Route } from "../../schemas/api/route.ts";
import { ROUTES, urlOf, type FleetRouteName, type RequestOf, type ResponseOf } from "../../schemas/api/routes.ts";
import { InputError, messageOf } from "../../schemas/errors.ts";
import { SECOND } from "../../schemas/values/time.ts";
import type { Terminal } from "../terminal.ts";
import { HUB_ADDRESS } from "./address.ts";

export interface FleetFlags {
  output: "text" | "json";
  hub?: string;
  tokenFile?: string;
  selector?: string;
  filename?: string;
  reason?: string;
  from?: string;
  until?: string;
  for?: string;
  timezone?: string;
  wait?: string;
  limit?: number;
  permits?: boolean;
  full?: boolean;
  dryRun?: boolean;
}

export interface Context {
  terminal: Terminal;
  hub: HubClient;
  flags: FleetFlags;
}

interface Call<Name extends FleetRouteName> {
  params?: Record<string, string>;
  query?: Record<string, string | number | undefined>;
  /** Text is sent as YAML. */
  body?: RequestOf<Name>["body"];
}

const PATIENCE_MS = 30 * SECOND;
const UNCONFIRMED = " The change may have been made, and is not sent again: see kerf fleet log.";
const CALLERS_FAULT: readonly ErrorCode[] = ["BadRequest", "NotFound", "Conflict", "TooLarge"];

function hubUrl(origin: string, text: string): URL {
  const whole = text.includes("://") ? text : `http://${text}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  if (url && (url.username || url.password))
    throw new InputError(`${origin}: leave credentials out of the URL, and use --token-file or KERF_TOKEN`);
  if (url && ["http:", "https:"].includes(url.protocol)) return url;
  throw new InputError(`${origin}: ${JSON.stringify(text)} is not a hub's URL, such as http://${HUB_ADDRESS}`);
}

async function tokenOf({ env }: Terminal, path: string | undefined): Promise<string | undefined> {
  if (path === undefined && !env.KERF_TOKEN) return undefined;
  const origin = path ?? "KERF_TOKEN";
  const found = parseTokens(origin, path === undefined ? (env.KERF_TOKEN ?? "") : await readText({ path, name: path }));
  if (found.length !== 1) throw new InputError(`${origin} must hold one token, but holds ${found.length}`);
  return found[0]?.token;
}

function userOf({ env }: Terminal): string {
  try {
    return env.USER || userInfo().username;
  } catch {
    // In a container, a user need have no name.
    return "";
  }
}

/** Calls a hub's API. */
export class HubClient {
  private constructor(
    readonly url: string,
    private readonly headers: Record<string, string>,
  ) {}

  static async of(terminal: Terminal, flags: FleetFlags): Promise<HubClient> {
    const url = hubUrl(
      flags.hub === undefined ? "KERF_HUB" : "--hub",
      flags.hub ?? (terminal.env.KERF_HUB || HUB_ADDRESS),
    );
    const token = await tokenOf(terminal, flags.tokenFile);
    if (token !== undefined && url.protocol === "http:" && !isLoopback(url.hostname.replace(/^\[|\]$/g, "")))
      terminal.warn(`the token travels to ${url.host} unencrypted; put the hub behind https`);
    return new HubClient(url.origin + url.pathname.replace(/\/+$/, ""), {
      [SAME_ORIGIN_HEADER]: "1",
      [USER_HEADER]: encodeURIComponent(userOf(terminal)),
      ...(token !== undefined && { authorization: `Bearer ${token}` }),
    });
  }

  async call<Name extends FleetRouteName>(name: Name, { params, query, body }: Call<Name> = {}) {
    const route: Route = ROUTES[name];
    const doubt = route.access === "write" && !query?.dryRun ? UNCONFIRMED : "";
    const isYaml = typeof body === "string";
    const type: Record<string, string> =
      body === undefined ? {} : { "content-type": isYaml ? "application/yaml" : "application/json" };
    const response = await fetch(this.url + urlOf(name, params, query), {
      method: route.method,
      headers: { ...this.headers, ...type },
      body: isYaml ? body : JSON.stringify(body),
      redirect: "manual",
      signal: AbortSignal.timeout(PATIENCE_MS),
    }).catch((error: unknown) => {
      throw this.#unanswered(error, doubt);
    });
    const answer: unknown = await response.json().catch(() => undefined);
    if (response.ok && route.response.safeParse(answer).success) return answer as ResponseOf<Name>;
    const refusal = ApiError.safeParse(answer).data;
    if (!refusal)
      throw new Error(
        `${this.url} answered with status ${response.status}, and not as a hub of this version of Kerf does.${doubt}`,
      );
    if (CALLERS_FAULT.includes(refusal.error)) throw new InputError(refusal.message);
    const hint = refusal.error === "Unauthorized" ? " Give yours with --token-file or KERF_TOKEN." : "";
    throw new Error(`${this.url}: ${refusal.message}${hint}`);
  }

  #unanswered(error: unknown, doubt: string): Error {
    const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error);
    if (/ECONNREFUSED|ENOTFOUND|EAI_AGAIN/.test(cause))
      return new Error(`No hub answers at ${this.url} (${cause}). Start kerf serve, or give --hub or KERF_HUB.`);
    return new Error(`The hub at ${this.url} did not answer (${cause}).${doubt}`);
  }
}
