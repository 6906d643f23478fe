import { brokersOf } from "../kafka/address.ts";
import type { ConnectionOptions } from "../kafka/connection.ts";
import type { Downlink, Uplink } from "./channel.ts";
import { FolderDownlink, FolderUplink } from "./folder.ts";

// kafkajs is slow to load.
const loadKafka = () => import("./kafka.ts");

/** Beside the log at that location. Reaches nothing yet. */
export async function openUplink(location: string, options: ConnectionOptions = {}): Promise<Uplink> {
  const brokers = brokersOf(location);
  return brokers ? new (await loadKafka()).KafkaUplink(brokers, options) : new FolderUplink(location);
}

export async function openDownlink(location: string, options: ConnectionOptions = {}): Promise<Downlink> {
  const brokers = brokersOf(location);
  return brokers ? new (await loadKafka()).KafkaDownlink(brokers, options) : new FolderDownlink(location);
}
