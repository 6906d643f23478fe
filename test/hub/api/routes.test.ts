import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { hubRegistry } from "../../../hub/api/metrics.ts";
import { ROUTES, urlOf } from "../../../schemas/api/routes.ts";
import { DUE, EXAMPLE, exampleWith, IDLE, json, kerf, scratch } from "../../cli/support.ts";
import { logsOf, PROOF, serving } from "./support.ts";

const POLICY = "kind: FleetPolicy\nspec: { limits: [{ name: all, nodes: 2 }] }\n";
const yaml = (body) => ({ headers: { ...PROOF, "content-type": "application/yaml" }, body });

test("every read answers as the OpenAPI description says", async () => {
  const server = await serving([await logsOf("shop")]);
  await server.call("PUT", "/api/policy", yaml(POLICY));
  await server.freeze(PROOF);
  const { paths } = (await server.get("/openapi.json")).body;
  const [{ commandId }] = (await server.get("/api/clusters/shop/series")).body.disruptions;
  for (const [name, { method, path }] of Object.entries(ROUTES)) {
    const operation = paths[path.replace(/:(\w+)/g, "{$1}")][method.toLowerCase()];
    const inPath = operation.parameters.filter((parameter) => parameter.in === "path");
    expect(inPath.map(({ name }) => `:${name}`)).toEqual(path.match(/:\w+/g) ?? []);
    if (method !== "GET" || name === "stream") continue;
    const query = name === "explain" ? { name: IDLE } : {};
    const { status, body } = await server.get(urlOf(name, { cluster: "shop", command: commandId, seq: 2 }, query));
    expect([name, status]).toEqual([name, 200]);
    expect(
      z.fromJSONSchema(operation.responses[200].content["application/json"].schema).safeParse(body).error,
    ).toBeUndefined();
    // Parsing drops what a schema does not name.
    expect(ROUTES[name].response.parse(body)).toEqual(body);
  }
  expect(server.warnings).toEqual([]);
});

test("a dump alone is served, with the verdicts and cost of kerf plan, and takes no change", async () => {
  const server = await serving([EXAMPLE]);
  const [{ id }] = (await server.get("/api/status")).body.clusters;
  const get = async (name, query) => (await server.get(urlOf(name, { cluster: id }, query))).body;
  const [view, plan] = [await get("cluster"), await json("plan", EXAMPLE)];
  const tiles = view.pools.flatMap(({ zones }) => zones.flatMap(({ nodes }) => nodes));
  const verdicts = (nodes) => nodes.map(({ name, verdict, reason }) => [name, verdict, reason]).sort();
  expect(verdicts(tiles)).toEqual(verdicts(plan.nodes));
  expect(view).toMatchObject({ recorded: false, costPerHour: plan.costPerHour.before, at: plan.at });
  expect(await get("explain", { name: DUE })).toMatchObject({ verdict: "remove", reason: "Empty" });
  expect(await get("explain", { name: IDLE, at: "+1h" })).toMatchObject({ verdict: "remove" });
  expect((await get("verify")).message).toContain("kerf import");
  expect((await server.get("/api/session")).body).toMatchObject({ canRead: true, canWrite: false });
  expect((await server.freeze(PROOF)).status).toBe(503);
});

test("bad requests are told what is wrong, and change nothing", async () => {
  const server = await serving([await logsOf("shop")]);
  // As PowerShell saves it.
  expect((await server.call("PUT", "/api/policy", yaml(Buffer.from(`\uFEFF${POLICY}`, "utf16le")))).status).toBe(200);
  await server.freeze(PROOF);
  const body = (value, type) => ({ headers: { ...PROOF, ...(type && { "content-type": type }) }, body: value });
  for (const [request, more, status, message] of [
    ["GET /api/clusters/constructor", {}, 404, "constructor"],
    ["GET /api/clusters/shop?at=yesterday", {}, 400, "is not a time"],
    ["GET /api/clusters/shop?at=-1d", {}, 400, "before the log begins"],
    ["GET /api/clusters/shop/explain", {}, 400, "name: is required"],
    ["GET /api/clusters/shop/explain?name=__proto__", {}, 404, "__proto__"],
    ["GET /api/clusters/shop/records?type=Nope", {}, 400, "is not one of"],
    ["GET /api/clusters/shop/records?limit=501", {}, 400, "limit: must be at most 500"],
    ["GET /api/clusters/shop/records/99999", {}, 404, "no record 99999"],
    ["GET /api/clusters/shop/decisions/7", {}, 400, "command:"],
    ["GET /api/clusters/shop/decisions/99999.0", {}, 404, "no command"],
    ["GET /api/clusters/%zz", {}, 400, "not a valid url"],
    ["GET /api/status?selecter=a", {}, 400, "selecter: is not a known field"],
    ["GET /api/nope", {}, 404, "/openapi.json"],
    ["DELETE /api/freezes?selector=env%3Ddev", body(), 400, "selector: is not a known field"],
    ["DELETE /api/freezes/", body(), 400, "id: must not be empty"],
    ["DELETE /api/freezes/nope", body(), 404, "nope"],
    ["POST /api/freezes", body({ reason: "x", untill: "2h" }), 400, "untill: is not a known field"],
    ["POST /api/freezes", body("{", "application/json"), 400, "not valid JSON"],
    ["POST /api/freezes", body("reason=x", "application/x-www-form-urlencoded"), 400, "application/json"],
    ["PUT /api/policy", yaml(POLICY.replace("2", "many")), 400, "spec.limits[0].nodes"],
  ]) {
    const answer = await server.call(...request.split(" "), more);
    expect([request, answer.status, answer.body.message]).toEqual([request, status, expect.stringContaining(message)]);
  }
  expect(server.hub.status()).toMatchObject({
    freezes: { length: 1 },
    policy: { limits: [{ nodes: { allowed: 2 } }] },
  });
});

test("one cluster's damaged log takes down no other's view, and its audit says where", async () => {
  const folder = await logsOf("shop", "search");
  const server = await serving([folder]);
  const segment = join(
    folder,
    "shop",
    readdirSync(join(folder, "shop"))
      .sort()
      .findLast((name) => name.endsWith(".ndjson")),
  );
  writeFileSync(segment, readFileSync(segment, "utf8").replace(IDLE, DUE));
  expect(await server.get("/api/clusters/shop")).toMatchObject({ status: 502, body: { error: "LogUnreadable" } });
  const { body } = await server.get("/api/clusters/shop/verify");
  expect(body).toMatchObject({ ok: false, damage: { position: expect.stringContaining(`seq ${body.head.seq + 1}`) } });
  expect((await server.get("/api/clusters/search/verify")).body.ok).toBe(true);
  for (const path of ["/api/clusters/search", "/api/status", "/readyz"])
    expect((await server.get(path)).status).toBe(200);
});

test("the dashboard has deep links and a strict policy, and no other file is served", async () => {
  const dashboard = scratch("web");
  mkdirSync(join(dashboard, "assets"), { recursive: true });
  const server = await serving([EXAMPLE], { dashboard });
  expect((await server.get("/")).body.message).toContain("npm run build");
  writeFileSync(join(dashboard, "index.html"), "page");
  writeFileSync(join(dashboard, "assets/main-1a2b.js"), "script");
  writeFileSync(join(dashboard, "../secret.txt"), "secret");
  for (const path of ["/", `/clusters/shop/nodes/${IDLE}?at=-1h`, "/../secret.txt", "/assets/..%2f..%2fsecret.txt"]) {
    const { body, headers } = await server.get(path);
    expect([body, headers["cache-control"]]).toEqual(["page", "no-cache"]);
    expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';(?!.*unsafe)/);
  }
  expect((await server.get("/assets/main-1a2b.js")).headers).toMatchObject({
    "content-type": expect.stringContaining("javascript"),
    "cache-control": expect.stringContaining("immutable"),
  });
  for (const path of ["/assets/gone.js", "/assets/.."]) expect((await server.get(path)).status).toBe(404);
  const view = await server.get("/openapi.json");
  const zipped = await fetch(`${server.url}/openapi.json`);
  expect([zipped.headers.get("content-encoding"), await zipped.json()]).toEqual(["gzip", view.body]);
});

test("the metrics name a silent cluster, and each is documented", async () => {
  const status = (await serving([await logsOf("shop")])).hub.status();
  const [shop] = status.clusters;
  const heardAt = new Date(Date.parse(status.at) - 90_000).toISOString();
  const clusters = [shop, { ...shop, id: "b", name: 'a"b', freshness: "silent", heardAt }];
  const metrics = await hubRegistry({ status: () => ({ ...status, clusters }) }).metrics();
  expect(metrics).toContain(`kerf_fleet_cluster_silent{name="shop",id="${shop.id}"} 0`);
  expect(metrics).toContain('kerf_fleet_cluster_silent{name="a\\"b",id="b"} 1');
  expect(metrics).toContain('kerf_fleet_cluster_age_seconds{name="a\\"b",id="b"} 90');
  const names = (text) => [...new Set(text.match(/kerf_(fleet|hub)_\w+/g))].sort();
  expect(names(readFileSync("docs/reference/metrics.md", "utf8"))).toEqual(names(metrics));
});

test("a dump without its PDB is served with the warning", async () => {
  const server = await serving([exampleWith((items) => items.filter(({ kind }) => kind !== "PodDisruptionBudget"))]);
  const { warnings } = (await server.get("/api/clusters/file")).body;
  expect(warnings).toContainEqual(expect.stringMatching(/no PodDisruptionBudgets.*look free to go/));
});

test("kerf serve refuses prices that it would apply to nothing", async () => {
  const args = ["serve", await logsOf("shop"), "--listen", "127.0.0.1:0", "--prices", "examples/prices.json"];
  expect(await kerf(args)).toMatchObject({ status: 2, stderr: expect.stringContaining("--prices is for dumps") });
});
