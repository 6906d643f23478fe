import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { element, tagParameters } from "./aws-wire.ts";
import { CLUSTER, IMAGES, KUBERNETES_VERSION, REGION, ZONES } from "./catalog.ts";
import { eventually, freePort, startProcess, type Process } from "./processes.ts";
import { tool } from "./tools.ts";

export interface Subnet {
  id: string;
  zone: string;
  zoneId: string;
}

export type Moto = Awaited<ReturnType<typeof startMoto>>;

const imageEntry = ({ id, architecture, variant }: (typeof IMAGES)[number]) => ({
  ami_id: id,
  name: `amazon-eks-node-al2023-${architecture}-${variant}-${KUBERNETES_VERSION}-v20261201`,
  architecture,
  state: "available",
  public: true,
  owner_id: "602401143452",
  description: "EKS node",
  image_type: "machine",
  image_location: "amazon/eks",
  root_device_type: "ebs",
  root_device_name: "/dev/xvda",
  virtualization_type: "hvm",
  hypervisor: "xen",
  sriov: "simple",
  platform: null,
});

/** Starts moto with EKS images, a subnet in each zone, a security group and the instance profile `nodes`. */
export async function startMoto(dir: string, running: Process[]) {
  const imagesFile = join(dir, "amis.json");
  writeFileSync(imagesFile, JSON.stringify(IMAGES.map(imageEntry)));
  const port = await freePort();
  const env = { MOTO_AMIS_PATH: imagesFile, AWS_EC2_METADATA_DISABLED: "true" };
  running.push(startProcess(dir, "moto", [tool("moto_server"), "-H", "127.0.0.1", "-p", `${port}`], env));
  const url = `http://127.0.0.1:${port}`;
  await eventually(`moto answers (its log is in ${dir})`, async () => (await fetch(`${url}/moto-api/`)).text(), 180);

  async function call(service: "ec2" | "iam", Action: string, parameters: Record<string, string>): Promise<string> {
    const scope = `test/20260101/${REGION}/${service}/aws4_request`;
    const response = await fetch(url, {
      method: "POST",
      headers: { authorization: `AWS4-HMAC-SHA256 Credential=${scope}, SignedHeaders=host, Signature=0` },
      body: new URLSearchParams({ Version: service === "iam" ? "2010-05-08" : "2016-11-15", Action, ...parameters }),
    });
    const xml = await response.text();
    if (!response.ok) throw new Error(`${Action}: ${xml}`);
    return xml;
  }

  const discovered = (type: string) => tagParameters(type, { "karpenter.sh/discovery": CLUSTER });
  const VpcId = element(await call("ec2", "CreateVpc", { CidrBlock: "10.0.0.0/16" }), "vpcId");
  const subnets: Subnet[] = [];
  for (const [index, zone] of ZONES.entries()) {
    const place = { VpcId, AvailabilityZone: zone, CidrBlock: `10.0.${index * 32}.0/19` };
    const xml = await call("ec2", "CreateSubnet", { ...place, ...discovered("subnet") });
    subnets.push({ id: element(xml, "subnetId"), zone, zoneId: element(xml, "availabilityZoneId") });
  }
  const group = { VpcId, GroupName: "nodes", GroupDescription: "nodes", ...discovered("security-group") };
  const securityGroup = element(await call("ec2", "CreateSecurityGroup", group), "groupId");
  await call("iam", "CreateRole", { RoleName: "nodes", AssumeRolePolicyDocument: "{}" });
  await call("iam", "CreateInstanceProfile", { InstanceProfileName: "nodes" });
  await call("iam", "AddRoleToInstanceProfile", { InstanceProfileName: "nodes", RoleName: "nodes" });
  return { url, call, subnets, securityGroup };
}
