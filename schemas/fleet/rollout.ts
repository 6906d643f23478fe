import { z } from "zod";
import { parsedText } from "../kube/fields.ts";
import { parseAlias } from "../kube/node-class.ts";
import { durationText, percentText } from "../kube/pool-settings.ts";
import { Image, ImageTerm } from "../objects/node-class.ts";
import { Selector } from "../values/requirements.ts";
import { DurationMs, TimeMs } from "../values/scalars.ts";
import { MINUTE } from "../values/time.ts";
import { API_VERSION, checkNamesDiffer, fleetName, selectorText } from "./selector.ts";

export const Wave = z.object({
  name: z.string(),
  /** A cluster belongs to the first wave that selects it. */
  selector: Selector,
  soakMs: DurationMs,
  /** The share of each cluster's nodes that must run the image before the soak begins. */
  updatedPercent: z.int(),
});
export type Wave = z.infer<typeof Wave>;

/** When a node on the new image has failed, and how many may. */
export const Tolerance = z.object({ joinWithinMs: DurationMs, illForMs: DurationMs, maxFailures: z.int() });

export const RolloutSpec = z.object({
  name: z.string(),
  terms: z.array(ImageTerm),
  /** Absent for every class. An alias passes over classes of another family. */
  nodeClasses: z.array(z.string()).optional(),
  waves: z.array(Wave),
  tolerance: Tolerance,
  onFailure: z.enum(["halt", "rollBack"]),
});
export type RolloutSpec = z.infer<typeof RolloutSpec>;

export const NodeFailure = z.object({
  instanceId: z.string(),
  node: z.string().optional(),
  /** `NeverJoined`, or the condition that failed. */
  cause: z.string(),
});
export type NodeFailure = z.infer<typeof NodeFailure>;

/** What one class of one cluster launched before the rollout. */
export const Baseline = z.object({
  cluster: z.string(),
  nodeClass: z.string(),
  family: z.string().optional(),
  images: z.array(Image),
});
export type Baseline = z.infer<typeof Baseline>;

export const RolloutState = z.enum(["running", "halted", "completed", "rolledBack"]);
/** `confirming`: the soak is over, and each cluster must say once more that all is well. */
export const WavePhase = z.enum(["rolling", "soaking", "confirming"]);

/** A rollout as folded from the fleet log. */
export const Rollout = z.object({
  spec: RolloutSpec,
  by: z.string(),
  startedAtMs: TimeMs,
  state: RolloutState,
  /** Why it was halted or rolled back. */
  because: z.string().optional(),
  wave: z.int(),
  phase: WavePhase,
  phaseAtMs: TimeMs,
  /** The record at which the phase began. */
  phaseSeq: z.int(),
  baselines: z.array(Baseline),
  failures: z.array(NodeFailure.extend({ cluster: z.string() })),
  /** The instances whose failure an operator accepted by resuming. */
  forgiven: z.array(z.string()),
  /** A later rollout has taken some of its classes, so it pins no new ones. */
  isSuperseded: z.boolean(),
});
export type Rollout = z.infer<typeof Rollout>;

const fixedAlias = parsedText("an alias with a fixed version, such as al2023@v20270104", (text) => {
  const { family, version } = parseAlias(text);
  return family && /^v?\d[\w.-]{0,40}$/.test(version) ? text : undefined;
});
const matching = (expected: string, pattern: RegExp) =>
  parsedText(expected, (text) => (pattern.test(text) ? text : undefined));

/** Only such as mean the same image tomorrow. */
const FixedTerm = z
  .strictObject({
    alias: fixedAlias.optional(),
    id: matching("an image's ID, such as ami-0123456789abcdef0", /^ami-[0-9a-z]{1,64}$/).optional(),
    name: matching("an image's name without * or ?", /^[^*?]{1,128}$/).optional(),
    owner: matching("an account's ID in quotes, self or amazon", /^(\d{12}|self|amazon)$/).optional(),
  })
  .refine(
    ({ alias, id, name }) => [alias, id, name].filter(Boolean).length === 1,
    "must have one of alias, id and name",
  )
  .refine(({ owner, name }) => !owner || name, { error: "goes only with name", path: ["owner"] });

const WaveEntry = z
  .strictObject({
    name: fleetName,
    selector: selectorText.optional(),
    soak: durationText.optional(),
    updated: percentText.refine((percent) => percent > 0, "must be more than 0%").optional(),
  })
  .transform(({ name, selector = [], soak = 30 * MINUTE, updated = 100 }): Wave => ({
    name,
    selector,
    soakMs: soak,
    updatedPercent: updated,
  }));

/** A rollout as its YAML file has it. */
export const RolloutDocument = z
  .strictObject({
    apiVersion: API_VERSION,
    kind: z.literal("ImageRollout"),
    metadata: z.looseObject({ name: fleetName }),
    spec: z.strictObject({
      amiSelectorTerms: z
        .array(FixedTerm)
        .min(1)
        .max(60)
        .refine((terms) => terms.length === 1 || !terms.some(({ alias }) => alias), "must have an alias by itself"),
      nodeClasses: z.array(z.string().min(1).max(253)).min(1).max(100).optional(),
      waves: z.array(WaveEntry).min(1).max(50).superRefine(checkNamesDiffer),
      joinWithin: durationText.refine((ms) => ms >= MINUTE, "must be at least 1m").optional(),
      illFor: durationText.optional(),
      maxFailures: z.int().min(0).max(50).optional(),
      onFailure: RolloutSpec.shape.onFailure.optional(),
    }),
  })
  .transform(({ metadata, spec }): RolloutSpec => ({
    name: metadata.name,
    terms: spec.amiSelectorTerms,
    nodeClasses: spec.nodeClasses,
    waves: spec.waves,
    tolerance: {
      joinWithinMs: spec.joinWithin ?? 10 * MINUTE,
      illForMs: spec.illFor ?? 2 * MINUTE,
      maxFailures: spec.maxFailures ?? 0,
    },
    onFailure: spec.onFailure ?? "halt",
  }));
