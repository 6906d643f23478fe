import { z } from "zod";
import { ClusterParameters, LIMITS, Name, Time, TimeParameter } from "./common.ts";

const Seq = z.coerce.number().int().positive();

export const RecordsQuery = z.object({
  q: z.string().max(200).optional().describe("Words that must all be in the record or its summary, in any case"),
  type: z.string().max(1000).optional().describe("Record types, with commas between. By default all but ticks"),
  node: Name.optional().describe("A Node, NodeClaim or instance. A Node's name may lack its domain"),
  since: TimeParameter.optional().describe("As `until`, and counted from that where it has a date"),
  until: TimeParameter.optional(),
  before: Seq.optional().describe("Only records before this sequence number: the `next` of the last page"),
  limit: z.coerce.number().int().min(1).max(LIMITS.records).optional().describe("By default 100"),
});

export const RecordRow = z.object({ seq: z.int(), at: Time, type: z.string(), summary: z.string() });
export type RecordRow = z.infer<typeof RecordRow>;

export const RecordPage = z.object({
  records: z.array(RecordRow).describe("Newest first"),
  next: z.int().optional().describe("`before` for the next page, if there is one"),
  types: z.array(z.string()).describe("Every type that can be asked for"),
});
export type RecordPage = z.infer<typeof RecordPage>;

export const RecordParameters = ClusterParameters.extend({ seq: Seq });

export const RecordDetail = RecordRow.extend({
  record: z.record(z.string(), z.unknown()).describe("As the log holds it, with its hashes"),
  commandIds: z.array(z.string()).describe("Its commands that have a decision view"),
});
export type RecordDetail = z.infer<typeof RecordDetail>;

export const Verification = z.object({
  ok: z.boolean().describe("Every record kept has the hash that the next one names"),
  records: z.int(),
  firstSeq: z.int().optional(),
  head: z.object({ seq: z.int(), at: Time, hash: z.string() }).optional().describe("The last sound record"),
  damage: z.object({ position: z.string(), problem: z.string() }).optional(),
});
export type Verification = z.infer<typeof Verification>;
