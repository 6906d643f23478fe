import { z } from "zod";
import { ApiError, SAME_ORIGIN_HEADER } from "../../schemas/api/common.ts";
import type { Route } from "../../schemas/api/route.ts";
import { ROUTES } from "../../schemas/api/routes.ts";
import { VERSION } from "../../schemas/version.ts";

/** As input, an object is open to more keys, which later releases may add to any answer. */
function jsonSchemaOf(schema: z.ZodType) {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: "input", cycles: "throw" });
  return rest;
}

function parametersOf(place: "path" | "query", object: z.ZodObject | undefined) {
  const { properties = {}, required = [] } = object ? jsonSchemaOf(object) : {};
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: place,
    required: required.includes(name),
    description: typeof schema === "object" ? schema.description : undefined,
    schema,
  }));
}

function requestBodyOf(body: z.ZodType) {
  const takesText = body.safeParse("").success;
  return {
    required: !body.safeParse(undefined).success,
    content: {
      "application/json": { schema: jsonSchemaOf(body) },
      ...(takesText && { "application/yaml": { schema: { type: "object" } } }),
    },
  };
}

const SECURITY = { open: [], read: [{ token: [] }, {}], write: [{ token: [] }, { sameOrigin: [] }] };

function operationOf(name: string, route: Route) {
  const type = route === ROUTES.stream ? "text/event-stream" : "application/json";
  return {
    operationId: name,
    summary: route.summary,
    security: SECURITY[route.access],
    parameters: [...parametersOf("path", route.params), ...parametersOf("query", route.query)],
    requestBody: route.body && requestBodyOf(route.body),
    responses: {
      200: { description: "Done", content: { [type]: { schema: jsonSchemaOf(route.response) } } },
      default: { $ref: "#/components/responses/Error" },
    },
  };
}

const open = (operationId: string, summary: string) => ({
  get: { operationId, summary, security: [], responses: { 200: { description: "Done" } } },
});

export function openApiOf(takesWrites: boolean) {
  const paths: Record<string, object> = {};
  for (const [name, route] of Object.entries<Route>(ROUTES)) {
    if (route.access === "write" && !takesWrites) continue;
    const path = route.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(name, route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Kerf", version: VERSION, license: { name: "Apache-2.0", identifier: "Apache-2.0" } },
    paths: {
      ...paths,
      "/healthz": open("health", "Whether the process lives"),
      "/readyz": open("readiness", "Whether it can do its work; 503 and the problems if not"),
      "/metrics": open("metrics", "Metrics, for Prometheus"),
    },
    components: {
      responses: {
        Error: {
          description: "Refused or failed",
          content: { "application/json": { schema: jsonSchemaOf(ApiError) } },
        },
      },
      securitySchemes: {
        token: { type: "http", scheme: "bearer", description: "A read token, or a write token, which reads too" },
        sameOrigin: {
          type: "apiKey",
          in: "header",
          name: SAME_ORIGIN_HEADER,
          description: "Any value. It is enough only on loopback, where the server has no tokens",
        },
      },
    },
  };
}
