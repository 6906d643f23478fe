import type { FleetRequest } from "../schemas/commands/cloud.ts";
import type { Labels } from "../schemas/values/scalars.ts";
import type { TemplateRequest } from "./launch.ts";

export interface QueueFacts {
  url: string;
  /** Undefined where the queue's attributes may not be read. */
  attributes?: { waiting: number; policy?: string };
}

/**
 * Asks AWS whether calls would be allowed, with EC2's `DryRun`, and changes nothing. Each resolves if so, and fails with
 * a `CallError` otherwise.
 */
export interface RehearsalClient {
  createLaunchTemplate(request: TemplateRequest): Promise<void>;
  deleteLaunchTemplate(name: string): Promise<void>;
  createFleet(request: FleetRequest): Promise<void>;
  /** What EC2 checks when a fleet launches: `ec2:RunInstances` and `iam:PassRole`. */
  runInstance(template: TemplateRequest, where: { instanceType: string; subnetId: string }): Promise<void>;
  tagInstance(id: string, tags: Labels): Promise<void>;
  terminate(id: string): Promise<void>;
  /** It never receives, since even that would hide a message from whoever manages. */
  queue(nameOrUrl: string): Promise<QueueFacts>;
}
