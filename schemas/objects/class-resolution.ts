import { z } from "zod";
import { Selector } from "../values/requirements.ts";
import { Problem } from "./common.ts";

export const Subnet = z.object({ id: z.string(), zone: z.string(), zoneId: z.string().optional() });
export type Subnet = z.infer<typeof Subnet>;

export const Image = z.object({ id: z.string(), name: z.string().optional(), requirements: Selector });
export type Image = z.infer<typeof Image>;

/** What an EC2NodeClass's selectors come to in AWS. */
export const ClassResolution = z.object({
  name: z.string(),
  /** The digest of the spec that was resolved. */
  digest: z.string(),
  /** Within a zone, the one with most free addresses comes first. */
  subnets: z.array(Subnet),
  securityGroups: z.array(z.object({ id: z.string(), name: z.string().optional() })),
  /** An instance type takes the first whose requirements its labels meet. */
  images: z.array(Image),
  instanceProfile: z.string().optional(),
  /** The class is ready when there are none. */
  problems: z.array(Problem),
});
export type ClassResolution = z.infer<typeof ClassResolution>;
