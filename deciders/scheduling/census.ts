import { memo } from "../../schemas/memo.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import type { Selector } from "../../schemas/values/requirements.ts";
import { own } from "../../schemas/values/scalars.ts";
import type { Host } from "./host.ts";
import { addTo } from "./counts.ts";
import { narrowingOf, PodMatcher } from "./pod-matcher.ts";

export interface TallyRule {
  /** Pods that it counts match this, which narrows the search for them. Absent: it counts none. */
  selector: Selector | undefined;
  /** May read only the pod's namespace and labels, and whether it is terminating. */
  counts: (pod: Pod) => boolean;
  /** Equal for rules whose `domainOf` is the same. */
  domainKey: string;
  /** Undefined for a host that it leaves out. */
  domainOf: (host: Host) => string | undefined;
}

type Change = [pod: Pod, host: Host, change: number];
type Watcher = (...change: Change) => void;

function countDomain(counts: Map<string, number>, domain: string | undefined, change: number): void {
  if (domain !== undefined) addTo(counts, domain, change);
}

/** How many pods of some kind each topology domain holds. */
export class Tally {
  /** By domain, without zeros. */
  readonly pods = new Map<string, number>();
  /** The count of the emptiest domain, until something changes. */
  least?: number;

  constructor(readonly rule: TallyRule) {}

  countPod(host: Host, change: number): void {
    countDomain(this.pods, this.rule.domainOf(host), change);
    this.least = undefined;
  }
}

/** Which pods are on which host. Nothing is indexed until a constraint asks, and from then on it is kept current. */
export class Census {
  readonly #pods = new Map<Host, readonly Pod[]>();
  /** The lists among `#pods` that are copies, and so may be changed. */
  readonly #copies = new Map<Host, Pod[]>();
  readonly #tallies = new Map<string, Tally>();
  readonly #counting = new PodMatcher<Tally>((tally, pod) => tally.rule.counts(pod));
  /** By label and value: each coming and going of such a pod. */
  readonly #histories = new Map<string, Map<string, Change[]>>();
  /** By a rule's `domainKey`: how many hosts each domain has. Only a spread asks. */
  readonly #domains = new Map<string, { rule: TallyRule; hosts: Map<string, number> }>();
  readonly #watchers: Watcher[] = [];

  constructor(hosts: readonly Host[]) {
    for (const host of hosts) this.#pods.set(host, host.pods);
  }

  podsOn(host: Host): readonly Pod[] {
    return this.#pods.get(host) ?? host.pods;
  }

  has(host: Host): boolean {
    return this.#pods.has(host);
  }

  /** The pods of each host. A list that is not the host's own may yet change. */
  entries(): Iterable<[Host, readonly Pod[]]> {
    return this.#pods;
  }

  addHost(host: Host): void {
    if (this.#pods.has(host)) return;
    this.#pods.set(host, host.pods);
    this.#countHost(host, 1);
    for (const pod of host.pods) this.#count(pod, host, 1);
  }

  removeHost(host: Host): void {
    const pods = this.#pods.get(host);
    if (!pods) return;
    for (const pod of pods) this.#count(pod, host, -1);
    this.#countHost(host, -1);
    this.#pods.delete(host);
    this.#copies.delete(host);
  }

  addPod(pod: Pod, host: Host): void {
    this.addHost(host);
    this.#copyOf(host).push(pod);
    this.#count(pod, host, 1);
  }

  /** Returns whether it was there. */
  removePod(pod: Pod, host: Host): boolean {
    const index = this.#pods.get(host)?.lastIndexOf(pod) ?? -1;
    if (index < 0) return false;
    this.#copyOf(host).splice(index, 1);
    this.#count(pod, host, -1);
    return true;
  }

  /** Tells of every pod that is placed now, or of those that `among` picks from a host's own, and of every change. */
  watch(watcher: Watcher, among?: (pods: readonly Pod[]) => readonly Pod[]): void {
    this.#visitAll(watcher, among);
    this.follow(watcher);
  }

  /** Tells only of the changes. */
  follow(watcher: Watcher): void {
    this.#watchers.push(watcher);
  }

  /** Rules with one key must mean the same. */
  tally(key: string, rule: TallyRule): Tally {
    return memo(this.#tallies, key, () => {
      const tally = new Tally(rule);
      if (rule.selector)
        this.#visitLikely(rule.selector, (pod, host, change) => {
          if (rule.counts(pod)) tally.countPod(host, change);
        });
      this.#counting.add(tally, rule.selector);
      return tally;
    });
  }

  domainsOf({ rule }: Tally): ReadonlyMap<string, number> {
    return memo(this.#domains, rule.domainKey, () => {
      const hosts = new Map<string, number>();
      for (const host of this.#pods.keys()) countDomain(hosts, rule.domainOf(host), 1);
      return { rule, hosts };
    }).hosts;
  }

  #countHost(host: Host, change: number): void {
    for (const { rule, hosts } of this.#domains.values()) countDomain(hosts, rule.domainOf(host), change);
  }

  #copyOf(host: Host): Pod[] {
    return memo(this.#copies, host, () => {
      const copy = [...host.pods];
      this.#pods.set(host, copy);
      return copy;
    });
  }

  #visitAll(visit: Watcher, among = (pods: readonly Pod[]) => pods): void {
    for (const [host, pods] of this.#pods)
      for (const pod of pods === host.pods ? among(pods) : pods) visit(pod, host, 1);
  }

  /** Tells of changes that add up to all the placed pods that the selector matches, and perhaps to others too. */
  #visitLikely(selector: Selector, visit: Watcher): void {
    const narrowing = narrowingOf(selector);
    if (!narrowing) return this.#visitAll(visit);
    const histories = memo(this.#histories, narrowing.key, () => {
      const byValue = new Map<string, Change[]>();
      this.watch((pod, host, change) => {
        const value = own(pod.labels, narrowing.key);
        if (value === undefined) return;
        const history = byValue.get(value);
        if (history) history.push([pod, host, change]);
        else byValue.set(value, [[pod, host, change]]);
      });
      return byValue;
    });
    for (const value of new Set(narrowing.values))
      for (const [pod, host, change] of histories.get(value) ?? []) visit(pod, host, change);
  }

  #count(pod: Pod, host: Host, change: number): void {
    for (const tally of this.#counting.of(pod)) tally.countPod(host, change);
    for (const watcher of this.#watchers) watcher(pod, host, change);
  }
}
