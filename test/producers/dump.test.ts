import { dump as toYaml, load } from "js-yaml";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { afterAll, expect, test, vi } from "vitest";
import { observeDump } from "../../producers/dump/observe.ts";
import { readDumps } from "../../producers/dump/read.ts";
import { MAX_FILE_BYTES } from "../../producers/dump/limits.ts";
import { InputError } from "../../schemas/errors.ts";
import { WATCHED_KINDS } from "../../schemas/observations.ts";
import { NINE, NINE_MS, rawNode, rawPod, rawPool } from "./manifests.ts";

const folder = mkdtempSync(join(tmpdir(), "kerf-dump-"));
afterAll(() => rmSync(folder, { recursive: true }));

function save(content, name = "dump.yaml") {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}
const read = (content, warn = () => {}) => readDumps([save(content)], { warn });
const json = (value) => JSON.stringify(value, null, 2);
const list = (items) => ({ apiVersion: "v1", items, kind: "List" });
const asKubectl = (items) =>
  `apiVersion: v1\nitems:\n${toYaml(items, { noRefs: true, skipInvalid: true })}kind: List\nmetadata:\n  resourceVersion: ""\n`;

const example = readFileSync(new URL("../../examples/idle-cluster.yaml", import.meta.url), "utf8");
const { items } = load(example);
const clean = await read(example);
const typedLists = Array.from(new Set(items.map(({ kind }) => kind)), (kind) => {
  const same = items.filter((item) => item.kind === kind);
  return json({
    kind: `${kind}List`,
    apiVersion: same[0].apiVersion,
    items: same.map(({ kind, apiVersion, ...rest }) => rest),
  });
});
const logs = "\n==== START logs for container a of pod b/c ====\n{ log==== END logs for container a of pod b/c ====\n";
const foreign = [
  { ...rawNode(), apiVersion: "longhorn.io/v1beta2" },
  { apiVersion: "v1", kind: "Secret", stringData: { path: "C:\\", brackets: '"]}\\"]' } },
];
const padding = Array(50).fill({ apiVersion: "v1", kind: "ConfigMap", data: { text: "x".repeat(100_000) } });

test("the example is a whole cluster at nine", async () => {
  const warn = vi.fn();
  const { entities, newestAtMs } = await read(example, warn);
  expect([entities.Node.length, entities.NodeClaim.length, entities.Pod.length, newestAtMs]).toEqual([
    4,
    4,
    9,
    NINE_MS,
  ]);
  expect(warn).not.toHaveBeenCalled();
});

test.each([
  ["JSON", json(list(items))],
  ["an array in another order", json(items.toReversed())],
  ["one JSON object a line", items.map((item) => JSON.stringify(item)).join("\n")],
  ["YAML documents", `---\n${items.map((item) => toYaml(item)).join("---\n")}---\n`],
  ["cluster-info dump", typedLists.join(logs)],
  ["gzip", gzipSync(example)],
  ["a BOM and CRLF", `\uFEFF${example.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${json(list(items))}`, "utf16le")],
  ["unquoted times", example.replace(/"(2027[^"]*)"/g, "$1")],
  ["a list with other kinds and groups", json(list([...items, ...foreign]))],
  ["YAML that is parsed in pieces", `${asKubectl([items[0], ...padding, ...items.slice(2)])}---\n${toYaml(items[1])}`],
])("reads the same from %s", async (_, content) => expect(await read(content)).toEqual(clean));

test("reads standard input", async () => {
  const stdin = vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([gzipSync(example)]));
  expect(await readDumps(["-"], { warn() {} })).toEqual(clean);
  stdin.mockRestore();
});

test("reads a folder, and skips what is no dump", async () => {
  typedLists.forEach((text, index) => save(text, `cluster/${index}/list.json`));
  save("{ not JSON", "cluster/0/logs.txt");
  save('{"m6i.large": 0.096}', "cluster/prices.json");
  const warn = vi.fn();
  expect(await readDumps([join(folder, "cluster")], { warn })).toEqual(clean);
  expect(warn.mock.calls).toEqual([[expect.stringContaining("prices.json: skipped")]]);
});

const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join("\n");

test.each([
  [" \n", "is empty"],
  [json({ ...rawPod(), kind: "pod" }), 'must be spelled Pod, not "pod"'],
  [json({ ...list(items), kind: "LIST" }), 'must end in List, not "LIST"'],
  ["NAME   STATUS   AGE\nn1     Ready    1d\n", "is kubectl's table output"],
  ["error: You must be logged in to the server\n", "holds a message"],
  ['{"m6i.large": 0.096}', "holds no Kubernetes objects"],
  [json(list(items)).slice(0, -50), "is cut off"],
  [asKubectl(items).split("\n").slice(0, 100).join("\n"), "is cut off"],
  [asKubectl(items).replace(/st\nmetadata:\n.*\n$/, ""), "is cut off"],
  [asKubectl(padding).replace(/kind: List[^]*/, ""), "is cut off"],
  [gzipSync(example).subarray(0, 500), "is cut off"],
  [json({ ...list([]), metadata: { continue: "x" } }), "is only one page"],
  [asKubectl(items).repeat(2), "need a line of ---"],
  ['{\n"a": 1\n"b": 2}', "line 3: is not valid JSON"],
  [json(list([rawNode(), { metadata: {} }])), "items[1].kind: is required"],
  [json(rawPool({ weight: 0 })), "NodePool default: spec.weight: must be at least 1, not 0"],
  ['{"a":'.repeat(100_000), "nested deeper"],
  [`a: ${"[".repeat(100_000)}`, "nested deeper"],
  ["[".repeat(100_000), "nested deeper"],
  [`a0: &a0 [x]\n${bomb}`, "aliases expand"],
  ["&a [*a]", "aliases nest"],
])("bad input %# is refused with its file and cause", async (content, words) => {
  const error = await read(content).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain("dump.yaml: ");
  expect(error.message).toContain(words);
});

test("a missing file and an oversized one are refused", async () => {
  await expect(readDumps([join(folder, "none")], { warn() {} })).rejects.toThrow("none: no such file");
  const path = save("", "large.json");
  truncateSync(path, MAX_FILE_BYTES + 1);
  await expect(readDumps([path], { warn() {} })).rejects.toThrow("limit of 8192 MiB");
});

test("of one object twice, the higher resourceVersion wins, else the later", async () => {
  const winner = async (...versions) => {
    const nodes = versions.map((resourceVersion, index) => rawNode({ metadata: { uid: `${index}`, resourceVersion } }));
    return (await read(json(nodes))).entities.Node.map(({ uid }) => uid);
  };
  expect([await winner("10", "9"), await winner("9", "10"), await winner("10", null)]).toEqual([["0"], ["1"], ["1"]]);
});

test("a deadline does not date a dump, and a missing kind is warned of", async () => {
  const warn = vi.fn();
  const dump = await read(
    json(rawPod({ metadata: { deletionTimestamp: NINE, deletionGracePeriodSeconds: 600 } })),
    warn,
  );
  expect(dump.newestAtMs).toBe(NINE_MS - 600_000);
  expect(warn.mock.calls.map(([message]) => /no (\w+)/.exec(message)[1])).toEqual(["Nodes", "NodePools"]);
  expect((await read(json(rawPool()))).newestAtMs).toBeUndefined();
});

const changes = async (value, warn) =>
  observeDump(await read(json(value)), clean.entities, { warn }).map(({ type, data }) => data.kind ?? type);

test("only differences are observed", async () => {
  expect(observeDump(clean, Object.fromEntries(WATCHED_KINDS.map((kind) => [kind, []])))).toHaveLength(items.length);
  expect(await changes(list(items))).toEqual([]);
  expect(await changes(list(items.slice(0, -3)))).toEqual(["PodRemoved", "NodeRemoved", "NodeClaim"]);
});

test("a wholly absent kind is gone only from a cluster's dump", async () => {
  const warn = vi.fn();
  const lacking = items.filter(({ kind }) => kind !== "Pod" && kind !== "NodePool");
  expect(await changes(list(lacking), warn)).toEqual(Array(9).fill("PodRemoved"));
  expect(warn.mock.calls.flat()).toEqual([
    expect.stringMatching(/NodePool.*kept/),
    expect.stringMatching(/Pod .*gone/),
  ]);
  expect(await changes(list([items[0]]))).toContain("NodeRemoved");
  expect(await changes(rawPool())).toEqual(["NodePoolObserved"]);
  expect(await changes(list([{ ...items[0], status: { nodes: 4 } }]))).toEqual(["NodePoolObserved"]);
  expect(await changes({ apiVersion: "v1", kind: "PodList", items: [] })).toEqual(Array(9).fill("PodRemoved"));
});
