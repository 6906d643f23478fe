import { z } from "zod";

/** A CapacityBuffer as `plan`, `waste` and the dashboard show it. */
export const BufferView = z.object({
  name: z.string(),
  reason: z.string(),
  message: z.string(),
  stuck: z.boolean().describe("It lacks room, and none is on its way"),
  chunks: z.int(),
  ready: z.int().describe("The chunks that have room on a node that runs"),
  perHour: z
    .number()
    .describe("Dollars, before commitments: the nodes that only buffers keep, and its share of the others"),
  perMonth: z.number(),
  nodeCount: z.int(),
  nodes: z.array(z.string()).describe("At least the first few"),
});
export type BufferView = z.infer<typeof BufferView>;
