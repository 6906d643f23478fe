import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import compress from "@fastify/compress";
import fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from "fastify";
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { ClusterParameters, LIMITS, PROCESS_HEADER, type ApiError, type Session } from "../../schemas/api/common.ts";
import { FLEET_ROUTES } from "../../schemas/api/fleet.ts";
import type { Route } from "../../schemas/api/route.ts";
import {
  CLUSTER_ROUTES,
  ROUTES,
  type FleetRouteName,
  type RequestOf,
  type RouteName,
} from "../../schemas/api/routes.ts";
import { messageOf } from "../../schemas/errors.ts";
import { problemOf } from "../../schemas/problem.ts";
import { VERSION } from "../../schemas/version.ts";
import type { Handler } from "../../runtime/http.ts";
import type { Hub } from "../hub.ts";
import { checkProof, type Access, type Caller } from "./access.ts";
import { BUILT_DASHBOARD, SECURITY_HEADERS, sendDashboard } from "./dashboard.ts";
import { logOnceFound } from "./find-log.ts";
import { fleetAnswers, READ_ONLY, type FleetAnswers, type FleetView } from "./fleet-answers.ts";
import { openApiOf } from "./openapi.ts";
import { Readers, type Limits } from "./readers.ts";
import { apiErrorOf, Refusal, STATUS_OF } from "./refusal.ts";
import { Streams } from "./streams.ts";
import type { Spawn } from "./thread.ts";

export interface ApiOptions {
  server: Session["server"];
  fleet: FleetView;
  /** Without it, the API only reads. */
  hub?: Hub;
  access: Access;
  warn: (message: string) => void;
  limits?: Partial<Limits>;
  dashboard?: string;
  spawn?: Spawn;
}

export interface Api {
  handler: Handler;
  readers: Readers;
  streams: Streams;
  close(): Promise<void>;
}

const JSON_TYPE = "application/json; charset=utf-8";
const YAML_TYPES = ["application/yaml", "application/x-yaml", "text/yaml", "text/plain"];

const namesIn = <Name extends string>(routes: Record<Name, Route>) => Object.keys(routes) as Name[];

function parse<Name extends RouteName>(name: Name, { params, query, body }: FastifyRequest): RequestOf<Name> {
  const route: Route = ROUTES[name];
  const part = (label: string, schema: z.ZodType, value: unknown): unknown => {
    const parsed = schema.safeParse(value, { reportInput: true });
    if (parsed.success) return parsed.data;
    const { field, message } = problemOf(parsed.error);
    throw new Refusal("BadRequest", `${field || label}: ${message}`);
  };
  const none = z.object({});
  return {
    params: part("path", route.params ?? none, params),
    // A filter that is misspelt must not pass for none, least of all on a change.
    query: part("query", (route.query ?? none).strict(), query),
    body: part("body", route.body ?? none.strict().optional(), body),
  } as RequestOf<Name>;
}

function errorOf(error: unknown, { bodyBytes }: Limits): ApiError {
  const status = error instanceof Error && "statusCode" in error ? Number(error.statusCode) : 500;
  if (status === 413) return { error: "TooLarge", message: `A body may have ${bodyBytes} bytes at most.` };
  if (status === 415) return { error: "BadRequest", message: "Send the body as application/json or application/yaml." };
  return status < 500 ? { error: "BadRequest", message: messageOf(error) } : apiErrorOf(error);
}

function newApp({ access, warn }: ApiOptions, limits: Limits): FastifyInstance {
  const refuse = (error: unknown, request: FastifyRequest, reply: FastifyReply) => {
    const body = errorOf(error, limits);
    if (body.error === "Internal" && !reply.raw.destroyed) warn(`${request.method} ${request.url}: ${body.message}`);
    if (body.error === "Unauthorized") reply.header("www-authenticate", "Bearer");
    if (body.error === "Busy") reply.header("retry-after", "2");
    void reply.code(STATUS_OF[body.error]).type(JSON_TYPE).send(body);
  };
  const app = fastify({
    bodyLimit: limits.bodyBytes,
    routerOptions: { maxParamLength: 1024 },
    frameworkErrors: refuse,
  });
  app.setErrorHandler(refuse);
  app.removeContentTypeParser("text/plain");
  app.addContentTypeParser<Buffer>(YAML_TYPES, { parseAs: "buffer" }, (_, bytes, done) =>
    done(null, legacyHookDecode(bytes)),
  );
  app.addHook("onRequest", ({ headers }, _, done) => {
    access.checkHost(headers.host);
    done();
  });
  return app;
}

const answerOf = <Name extends FleetRouteName>(
  answers: FleetAnswers,
  name: Name,
  request: RequestOf<Name>,
  by: string,
) => answers[name](request, by);

/** The API and the dashboard, for a server that somebody else owns. */
export async function createApi(options: ApiOptions): Promise<Api> {
  const { server, fleet, hub, access, warn, spawn, dashboard = BUILT_DASHBOARD } = options;
  const limits = { ...LIMITS, ...options.limits };
  const readers = new Readers({ limits, yields: server === "controller", warn, spawn });
  const streams = new Streams(fleet, limits.streams);
  const app = newApp(options, limits);
  await app.register(compress, { encodings: ["gzip"], globalDecompression: false, zlibOptions: { level: 1 } });

  /** Whoever may not is refused before any body is read. */
  async function admit({ access: needed }: Route, { headers }: FastifyRequest): Promise<Caller> {
    const caller = await access.callerOf(headers);
    if (needed !== "open" && caller.cannotRead) throw caller.cannotRead;
    if (needed !== "write") return caller;
    if (!hub) throw new Refusal("Forbidden", READ_ONLY);
    if (caller.cannotWrite) throw caller.cannotWrite;
    checkProof(caller, headers);
    return caller;
  }

  function serve<Name extends RouteName>(
    name: Name,
    answer: (request: RequestOf<Name>, caller: Caller, reply: FastifyReply) => unknown,
  ): void {
    const route: Route = ROUTES[name];
    app.route({
      method: route.method,
      url: route.path,
      exposeHeadRoute: name !== "stream",
      onRequest: (request) => admit(route, request),
      handler: async (request, reply) => answer(parse(name, request), await admit(route, request), reply),
    });
  }

  function whyNoWriter(): string | undefined {
    const role = hub?.status().hub.role;
    if (role === "viewer") return "This hub shows files, and has no fleet log to write a change to.";
    if (role === "standby") return "This hub does not hold the fleet log just now.";
    return role ? undefined : READ_ONLY;
  }

  serve("session", (_, { cannotRead, cannotWrite, user }): Session => {
    const why = cannotRead?.message ?? whyNoWriter() ?? cannotWrite?.message;
    const may = { canRead: !cannotRead, canWrite: why === undefined, why, acceptsTokens: access.acceptsTokens };
    return { version: VERSION, server, ...may, user: cannotRead ? undefined : user, limits };
  });
  serve("stream", ({ query: { selector } }, _, reply) => {
    streams.check(selector);
    const isAllowed = async () => !(await access.callerOf(reply.request.headers)).cannotRead;
    streams.add({ response: reply.hijack().raw, selector, isAllowed });
  });
  const answers = fleetAnswers(fleet, hub);
  for (const name of namesIn(FLEET_ROUTES)) serve(name, (request, { user }) => answerOf(answers, name, request, user));
  for (const route of namesIn(CLUSTER_ROUTES)) {
    serve(route, async (request, _, reply) => {
      const gone = new AbortController();
      reply.raw.once("close", () => gone.abort());
      const { cluster } = ClusterParameters.parse(request.params);
      const address = await logOnceFound(fleet, cluster, limits.requestSeconds, gone.signal);
      return reply.type(JSON_TYPE).send(await readers.ask(address, { route, request }, gone.signal));
    });
  }

  let description: string | undefined;
  app.get("/openapi.json", (_, reply) =>
    reply.type(JSON_TYPE).send((description ??= JSON.stringify(openApiOf(hub !== undefined)))),
  );
  const unknown = ({ method, url }: FastifyRequest) =>
    new Refusal("NotFound", `There is no ${method} ${url.split("?", 1).join()}. The routes are in /openapi.json.`);
  app.get("/*", async (request, reply) => {
    if (/^\/api(\/|\?|$)/.test(request.url)) throw unknown(request);
    return sendDashboard(dashboard, request, reply);
  });
  app.setNotFoundHandler((request) => Promise.reject(unknown(request)));
  await app.ready();

  const always = Object.entries({ ...SECURITY_HEADERS, [PROCESS_HEADER]: randomUUID() });
  return {
    handler(request, response) {
      for (const [name, value] of always) response.setHeader(name, value);
      app.routing(request, response);
    },
    readers,
    streams,
    async close() {
      streams.close();
      await Promise.all([readers.close(), app.close()]);
    },
  };
}
