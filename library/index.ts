/** What `import … from "kerf"` gives. Every name here is kept in later releases. */
export { WorkloadAccount } from "../schemas/accounts.ts";
export { Command } from "../schemas/commands/index.ts";
export { Config } from "../schemas/config.ts";
export { Decision, Outcome } from "../schemas/decisions.ts";
export { InputError } from "../schemas/errors.ts";
export { NodeClaim } from "../schemas/objects/node-claim.ts";
export { NodePool } from "../schemas/objects/node-pool.ts";
export { Node } from "../schemas/objects/node.ts";
export { Pod } from "../schemas/objects/pod.ts";
export { describeVerdict } from "../schemas/reasons/wording.ts";
export { Envelope, Event, EVENT_TYPES, FORMAT_VERSION, type EventOf, type LogRecord } from "../schemas/records.ts";
export { Savings } from "../schemas/savings.ts";
export { ScenarioDocument } from "../schemas/scenario.ts";
export { Subject, Verdict } from "../schemas/verdicts.ts";
export { VERSION } from "../schemas/version.ts";
export { Waste } from "../schemas/waste.ts";

export { LogDamaged, type ReadOptions } from "../log/log.ts";
export { openReader, parseRecord, type LogReader, type ReaderOptions } from "./readers.ts";

export { priceOf } from "../projections/cost.ts";
export { machinesOf, type Machine } from "../projections/machines.ts";
export { StateBuilder as Folder } from "../projections/state-builder.ts";
export type { State } from "../projections/state.ts";

export type { Decided } from "../deciders/core/decided.ts";
export { decide } from "../deciders/decide.ts";
export { savingsOf, type SavingsOptions } from "./savings.ts";
export { wasteOf, type WasteOptions } from "./waste.ts";
export { explainWorkload, type WorkloadOptions } from "./workload.ts";
