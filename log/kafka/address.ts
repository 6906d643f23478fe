import { InputError } from "../../schemas/errors.ts";

const SCHEME = "kafka://";
const MANAGER_PREFIX = "kerf.log.";
const OBSERVER_PREFIX = "kerf.observer.";

/** Undefined for a path. */
export function brokersOf(location: string): string[] | undefined {
  if (!/^(kafka:|[a-z][a-z0-9+.-]+:\/\/)/i.test(location)) return undefined;
  const brokers = location.slice(SCHEME.length).replace(/\/$/, "").split(",");
  const isBroker = (broker: string) => {
    const port = Number(/^[\w.-]+:(\d{1,5})$/.exec(broker)?.[1]);
    return port >= 1 && port <= 65535;
  };
  if (location.toLowerCase().startsWith(SCHEME) && brokers.every(isBroker)) return brokers;
  const shown = JSON.stringify(location.replace(/\/\/.*@/, "//***@"));
  throw new InputError(`${shown} is not a log location: give a folder, or kafka://host:port[,host:port]`);
}

export const urlOf = (brokers: readonly string[]): string => SCHEME + brokers.join(",");

/** Also the transactional ID, so an observer can never fence a manager. */
export const topicOf = (cluster: string, observer = false): string =>
  (observer ? OBSERVER_PREFIX : MANAGER_PREFIX) + cluster;

export function logOfTopic(topic: string): { cluster: string; observer: boolean } | undefined {
  const prefix = [MANAGER_PREFIX, OBSERVER_PREFIX].find((candidate) => topic.startsWith(candidate));
  return prefix === undefined
    ? undefined
    : { cluster: topic.slice(prefix.length), observer: prefix === OBSERVER_PREFIX };
}
