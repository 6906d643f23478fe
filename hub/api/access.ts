import type { IncomingHttpHeaders } from "node:http";
import { BlockList, isIP } from "node:net";
import { SAME_ORIGIN_HEADER, USER_HEADER } from "../../schemas/api/common.ts";
import { InputError } from "../../schemas/errors.ts";
import { printable } from "../../schemas/values/text.ts";
import { Refusal } from "./refusal.ts";
import { Tokens, type Grant, type TokenSource } from "./tokens.ts";

export interface AccessFlags {
  readTokensFile?: string;
  writeTokensFile?: string;
  allowHost?: string[];
}

/** What a caller may do. A refusal stands for what it may not. */
export interface Caller {
  cannotRead?: Refusal;
  cannotWrite?: Refusal;
  /** For the fleet log. */
  user: string;
  hasToken: boolean;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export const isLoopback = (host: string): boolean =>
  host === "localhost" || (isIP(host) !== 0 && LOOPBACK.check(host, isIP(host) === 6 ? "ipv6" : "ipv4"));

/** In lower case, without port or brackets. Undefined if it is no host. */
function hostnameOf(host: string): string | undefined {
  const [, bracketed, plain] = /^(?:\[([\da-f:.]+)\]|([\w-]+(?:\.[\w-]+)*)\.?)(?::\d{1,5})?$/i.exec(host) ?? [];
  return (bracketed ?? plain)?.toLowerCase();
}

function sourcesOf(flags: AccessFlags, env: NodeJS.ProcessEnv): TokenSource[] {
  const of = (grant: Grant, flag: string | undefined): TokenSource[] => {
    const variable = `KERF_${grant.toUpperCase()}_TOKENS`;
    const [text, path] = [env[variable], flag ?? env[`${variable}_FILE`]];
    if (flag === "") throw new InputError(`--${grant}-tokens-file: the path is empty`);
    return [...(text ? [{ grant, origin: variable, text }] : []), ...(path ? [{ grant, origin: path }] : [])];
  };
  return [...of("read", flags.readTokensFile), ...of("write", flags.writeTokensFile)];
}

function claimedName(headers: IncomingHttpHeaders): string {
  const claimed = new URLSearchParams(`name=${String(headers[USER_HEADER] ?? "")}`).get("name") ?? "";
  return printable(claimed.trim().slice(0, 64)) || (headers.origin === undefined ? "someone" : "the dashboard");
}

/** Whether a browser says that a page of another origin made this request. A link that is followed does not count. */
function isForeign({
  origin,
  host = "",
  "sec-fetch-site": site,
  "sec-fetch-mode": mode,
}: IncomingHttpHeaders): boolean {
  if (origin !== undefined) return ![`http://${host}`, `https://${host}`].some((own) => own.toLowerCase() === origin);
  return (site === "cross-site" || site === "same-site") && mode !== "navigate";
}

/** Who may read and who may write. */
export class Access {
  private constructor(
    private readonly listenHost: string,
    private readonly tokens: Tokens,
    private readonly hosts: ReadonlySet<string>,
  ) {}

  static async load(listenHost: string, flags: AccessFlags, env: NodeJS.ProcessEnv, warn: (message: string) => void) {
    const given = [...(flags.allowHost ?? []), env.KERF_ALLOWED_HOSTS ?? ""].flatMap((each) => each.split(/[,\s]+/));
    const hosts = given.filter(Boolean).map((host) => {
      const name = hostnameOf(host);
      if (name !== undefined) return name;
      throw new InputError(`--allow-host: ${JSON.stringify(host)} is not a host's name, such as kerf.example.com`);
    });
    const tokens = await Tokens.load(sourcesOf(flags, env), warn);
    return new Access(listenHost.toLowerCase(), tokens, new Set(hosts));
  }

  get acceptsTokens(): boolean {
    return this.tokens.has("read") || this.tokens.has("write");
  }

  get needsTokenToRead(): boolean {
    return this.tokens.has("read") || !isLoopback(this.listenHost);
  }

  /** Why nobody at all is let in, if that is so. */
  get whyClosed(): string | undefined {
    if (this.acceptsTokens || isLoopback(this.listenHost)) return undefined;
    return `Kerf listens on ${this.listenHost}, which is not loopback, so its API needs tokens, and it has none. Set KERF_READ_TOKENS or give --read-tokens-file.`;
  }

  /** A page that has pointed its own name at this address would pass for the same origin, but for this check. */
  checkHost(host = ""): void {
    const name = hostnameOf(host) ?? "";
    const isOwnAddress = isLoopback(name) || (isIP(name) !== 0 && !isLoopback(this.listenHost));
    if (isOwnAddress || name === this.listenHost || this.hosts.has(name)) return;
    throw new Refusal(
      "Forbidden",
      `Kerf does not answer to the name ${JSON.stringify(host.slice(0, 253))}. If it should, start it with --allow-host or KERF_ALLOWED_HOSTS.`,
    );
  }

  async callerOf(headers: IncomingHttpHeaders): Promise<Caller> {
    const user = `${claimedName(headers)} (no token)`;
    const shutOut = (refusal: Refusal): Caller => ({
      cannotRead: refusal,
      cannotWrite: refusal,
      user,
      hasToken: false,
    });
    if (this.whyClosed !== undefined) return shutOut(new Refusal("Forbidden", this.whyClosed));

    const [, token] = (this.acceptsTokens && /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")) || [];
    if (token !== undefined) {
      const holder = await this.tokens.holderOf(token);
      if (!holder) return shutOut(new Refusal("Unauthorized", "That token is not one of this server's."));
      const cannotWrite =
        holder.grant === "write" ? undefined : new Refusal("Forbidden", "That token may only read: use a write token.");
      return { cannotWrite, user: `${holder.name} (token)`, hasToken: true };
    }
    if (this.needsTokenToRead)
      return shutOut(new Refusal("Unauthorized", "This server needs a token, sent as Authorization: Bearer TOKEN."));
    if (isForeign(headers)) return shutOut(new Refusal("Forbidden", "A page of another origin may not use this API."));
    const cannotWrite = this.acceptsTokens
      ? new Refusal("Unauthorized", "A change needs a write token, sent as Authorization: Bearer TOKEN.")
      : undefined;
    return { cannotWrite, user, hasToken: false };
  }
}

/** For a caller that `callerOf` lets write. A browser sets `Origin` itself, and lets no other origin add a header. */
export function checkProof({ hasToken }: Caller, headers: IncomingHttpHeaders): void {
  if (hasToken || headers.origin !== undefined || headers[SAME_ORIGIN_HEADER] !== undefined) return;
  throw new Refusal(
    "Forbidden",
    `A change needs a write token, or proof that no other web page sent it: add the header "${SAME_ORIGIN_HEADER}: 1".`,
  );
}
