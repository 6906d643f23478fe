import type { Clock } from "../clients/clock.ts";
import type { DiscoveryClient } from "../clients/discovery.ts";
import type { Ec2Client } from "../clients/ec2.ts";
import type { KubeClient } from "../clients/kube.ts";
import type { LaunchClient } from "../clients/launch.ts";
import type { Result } from "../schemas/decisions.ts";

export interface ActuatorClients {
  kube: KubeClient;
  ec2: Ec2Client;
  launch: LaunchClient;
  discovery: DiscoveryClient;
  clock: Clock;
  cluster: { name: string; endpoint?: string; certificateAuthority?: string };
}

export const DONE: Result = { result: "done" };
export const refused = (code: string, message: string): Result => ({ result: "failed", code, message });
