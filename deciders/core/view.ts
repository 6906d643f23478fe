import type { Hold } from "../../schemas/reasons/holds.ts";

export type HoldOf<Kind extends Hold["kind"]> = Extract<Hold, { kind: Kind }>;
