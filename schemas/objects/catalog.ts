import { z } from "zod";
import { PriceMicros } from "../values/scalars.ts";
import { CapacityType } from "./instance.ts";

/** What can be sold out: one type, in one zone, bought one way. */
export const Offering = z.object({ instanceType: z.string(), zone: z.string(), capacityType: CapacityType });
export type Offering = z.infer<typeof Offering>;

export const offeringKey = ({ instanceType, zone, capacityType }: Offering): string =>
  `${instanceType} ${zone} ${capacityType}`;

export const InstanceType = z.object({ name: z.string(), onDemandMicros: PriceMicros.optional() });
export type InstanceType = z.infer<typeof InstanceType>;

/** A region's instance types, where they are offered, and their prices. */
export const Catalog = z.object({
  region: z.string(),
  /** Whether its prices are the built-in estimates. */
  estimated: z.boolean(),
  types: z.array(InstanceType),
});
export type Catalog = z.infer<typeof Catalog>;
