import { load } from "js-yaml";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { renderUserData, type Bootstrap } from "../../actuators/cloud/user-data.ts";
import { EKS } from "../producers/class-fixtures.ts";

const render = (more: Partial<Bootstrap>) =>
  renderUserData({
    family: "AL2023",
    cluster: { name: "prod", ...EKS },
    userData: "",
    kubelet: { maxPods: 29, kubeReserved: { pid: 1000 } },
    raid0: false,
    labels: { tier: "on", constructor: "" },
    taints: [
      { key: "constructor", value: "1e3", effect: "NoSchedule" },
      { key: "constructor", effect: "NoExecute" },
    ],
    ...more,
  });

/** Each part's type and body, as Node's own multipart reader sees them. */
async function partsOf(archive: string) {
  const boundary = /boundary="(.*)"/.exec(archive)![1]!;
  const body = archive
    .slice(archive.indexOf("\n\n") + 2)
    .replace(/\r?\n/g, "\r\n")
    .replaceAll(`--${boundary}\r\n`, `--${boundary}\r\nContent-Disposition: form-data; name="p"; filename="p"\r\n`);
  const form = await new Response(body, {
    headers: { "content-type": `multipart/form-data; boundary="${boundary}"` },
  }).formData();
  return Promise.all(
    (form.getAll("p") as File[]).map(async (file) => [file.type.split(";")[0], await file.text()] as const),
  );
}

describe("AL2023", () => {
  test("the NodeConfig names the cluster, and keeps text as text", async () => {
    const [[type, body] = []] = await partsOf(render({ raid0: true }));
    expect(type).toBe("application/node.eks.aws");
    expect(load(body!)).toMatchObject({
      kind: "NodeConfig",
      spec: {
        cluster: { name: "prod", apiServerEndpoint: EKS.endpoint, certificateAuthority: "Q0E=", cidr: EKS.serviceCidr },
        instance: { localStorage: { strategy: "RAID0" } },
        kubelet: {
          config: { maxPods: 29, registerWithTaints: [{ value: "1e3" }, { effect: "NoExecute" }] },
          flags: ["--node-labels=constructor=,tier=on"],
        },
      },
    });
  });

  const archive =
    'MIME-Version: 1.0\nContent-Type: multipart/mixed;\n boundary="==B=="\n\n--==B==\nContent-Type: text/x-shellscript\n\necho é\n--==B==--\n';
  test.each([
    ["\uFEFF\n#!/bin/sh", "text/x-shellscript", "#!/bin/sh"],
    ["#!/bin/sh kind: NodeConfig", "text/x-shellscript", "#!/bin/sh kind: NodeConfig"],
    ["kind: NodeConfig", "application/node.eks.aws", "kind: NodeConfig"],
    ["#cloud-config", "text/cloud-config", "#cloud-config"],
    [archive, "text/x-shellscript", "echo é"],
    [archive.replaceAll("\n", "\r\n"), "text/x-shellscript", "echo é"],
  ])("the user's part comes before Kerf's (%#)", async (userData, type, body) => {
    expect(await partsOf(render({ userData }))).toEqual([
      [type, body],
      ["application/node.eks.aws", expect.stringContaining("prod")],
    ]);
  });

  test("a label that would end the flag is refused", () => {
    expect(() => render({ labels: { tier: "a --other-flag" } })).toThrow('cannot carry the label "tier"');
  });

  test("the limit counts bytes, with Kerf's settings", () => {
    expect(() => render({ userData: "é".repeat(8100) })).toThrow(
      /^comes to \d+ bytes with Kerf's settings, and EC2 takes at most 16384$/,
    );
  });
});

test("Bottlerocket keeps the user's settings and labels, but not another cluster or other taints", () => {
  const userData = `
    [settings.custom]
    ratio = 1.0
    [settings.kubernetes]
    cluster-name = "other"
    node-labels = { mine = "x", tier = "off" }
    node-taints = { mine = ["x:NoSchedule"] }
    kube-reserved = { cpu = "1" }`;
  const { settings } = parse(render({ family: "Bottlerocket", userData, raid0: true }), { integersAsBigInt: true });
  expect(settings).toEqual({
    custom: { ratio: 1 },
    "bootstrap-commands": { "000-mount-instance-storage": expect.objectContaining({ essential: true }) },
    kubernetes: {
      "cluster-name": "prod",
      "api-server": EKS.endpoint,
      "cluster-certificate": "Q0E=",
      "max-pods": 29n,
      "kube-reserved": { cpu: "1", pid: "1000" },
      "node-labels": { mine: "x", tier: "on", constructor: "" },
      "node-taints": { constructor: ["1e3:NoSchedule", ":NoExecute"] },
    },
  });
});

test("Custom is sent as it is", () => {
  expect(render({ family: "Custom", cluster: undefined, userData: "\uFEFF join\r\n" })).toBe("\uFEFF join\r\n");
});
