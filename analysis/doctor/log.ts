import { access, constants, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { inspectTopic } from "../../log/open.ts";
import type { Config } from "../../schemas/config.ts";
import { counted } from "../../schemas/values/text.ts";
import { failed, ok, warning, type Finding } from "./check.ts";

async function checkFolder(location: string): Promise<Finding> {
  const folder = resolve(location);
  // Kerf makes whatever part of the path is missing.
  let path = folder;
  while (!(await stat(path).catch(() => undefined)) && path !== dirname(path)) path = dirname(path);
  if (!(await stat(path)).isDirectory()) return failed(`The log cannot be in ${folder}: ${path} is not a folder.`);
  await access(path, constants.W_OK | constants.X_OK);
  return ok(`The log's folder ${folder} can be written.`);
}

export async function checkLog({ log, mode, clusterName = "default", logRetentionDays }: Config): Promise<Finding> {
  const options = { cluster: clusterName, observer: mode === "observe", retentionDays: logRetentionDays };
  const found = await inspectTopic(log, { ...options, warn: () => undefined });
  if (!found) return checkFolder(log);
  const { topic, exists, brokers, replicas = 0, inSyncReplicas = 0, retentionDays, problems, warnings } = found;
  if (problems.length > 0) return failed(`Kerf would refuse the topic ${topic}.`, [...problems, ...warnings]);
  const kept = retentionDays === Infinity ? "for ever" : `for ${counted(retentionDays ?? logRetentionDays, "day")}`;
  const message = exists
    ? `The topic ${topic} keeps records ${kept}, with ${inSyncReplicas} of ${counted(replicas, "replica")} in sync.`
    : `Kerf will create the topic ${topic} on ${counted(brokers, "broker")}, to keep records ${kept}.`;
  return (warnings.length > 0 ? warning : ok)(message, warnings);
}
