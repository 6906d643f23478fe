import type { DiscoveryClient, FoundSubnet, Query } from "../../clients/discovery.ts";
import type { SecurityGroup, SelectorTerm, Subnet } from "../../schemas/objects/node-class.ts";
import { present } from "../normalize/common.ts";

/** A zone's subnet stays first until another has this many times its free addresses, so launches make no records. */
const OVERTAKES_AT = 1.25;

export const byText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const queryOf = ({ id, name, tags }: SelectorTerm): Query => present({ ids: id ? [id] : undefined, name, tags });

/** What any of the terms selects, once each and in order of ID. Terms that are only an ID share a call. */
async function select<T extends { id: string }>(terms: SelectorTerm[], find: (query: Query) => Promise<T[]>) {
  const isBare = ({ id, name, tags }: SelectorTerm) => id !== undefined && !name && !tags;
  const ids = terms.filter(isBare).flatMap(({ id }) => id ?? []);
  const queries = [...(ids.length > 0 ? [{ ids }] : []), ...terms.filter((term) => !isBare(term)).map(queryOf)];
  const found = (await Promise.all(queries.map(find))).flat();
  return [...new Map(found.map((item) => [item.id, item])).values()].sort((a, b) => byText(a.id, b.id));
}

function leaderFirst(inZone: FoundSubnet[], leaderId: string | undefined): FoundSubnet[] {
  const score = ({ id, freeAddresses }: FoundSubnet) => freeAddresses * (id === leaderId ? OVERTAKES_AT : 1);
  const leader = inZone.reduce((best, subnet) => (score(subnet) > score(best) ? subnet : best));
  return [leader, ...inZone.filter((subnet) => subnet !== leader)];
}

export async function findSubnets(
  discovery: DiscoveryClient,
  terms: SelectorTerm[],
  before: Subnet[],
): Promise<Subnet[]> {
  const found = await select(terms, (query) => discovery.subnets(query));
  const zones = [...new Set(found.map(({ zone }) => zone))].sort(byText);
  return zones.flatMap((zone) => {
    const inZone = (subnet: Subnet) => subnet.zone === zone;
    const ordered = leaderFirst(found.filter(inZone), before.find(inZone)?.id);
    return ordered.map(({ id, zoneId }) => present({ id, zone, zoneId }));
  });
}

export async function findSecurityGroups(discovery: DiscoveryClient, terms: SelectorTerm[]): Promise<SecurityGroup[]> {
  const found = await select(terms, (query) => discovery.securityGroups(query));
  return found.map(({ id, name }) => present({ id, name }));
}
