export { driftOf } from "./detect.ts";
export { decideDriftStamps } from "./record.ts";
