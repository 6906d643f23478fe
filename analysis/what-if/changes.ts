import { builtInCatalog } from "../../producers/catalog/built-in.ts";
import { visitText } from "../../producers/dump/documents.ts";
import { normalize } from "../../producers/normalize/index.ts";
import { textAt } from "../../producers/normalize/raw.ts";
import { InputError } from "../../schemas/errors.ts";
import { NOT_SUPPORTED } from "../../schemas/kube/node-class.ts";
import type { Catalog } from "../../schemas/objects/catalog.ts";
import { keyOf, type Problem } from "../../schemas/objects/common.ts";
import { showValue } from "../../schemas/problem.ts";
import { sameValue } from "../../schemas/values/canonical.ts";
import { matches } from "../../schemas/values/requirements.ts";
import { LABEL } from "../../schemas/well-known.ts";
import { mergePatch } from "../../simulator/world/api/admission.ts";
import type { Manifest } from "../../simulator/world/staging/restore/index.ts";
import { knownFieldsOf, KUBELET } from "../lint/known-fields.ts";
import { mappingAt } from "../lint/unknown-keys.ts";
import { assigned, assignmentOf, isFor, poolsFor, type Assignment } from "./assignments.ts";
import { checkKeys, givenOf, kindOf, placed, refusal, type Given } from "./given.ts";
import type { Recording } from "./recording.ts";
import { termsIn } from "./terms.ts";
import { Vocabulary } from "./vocabulary.ts";

/** The text of manifests, and what to call it in a message. */
export interface Applied {
  name: string;
  text: string;
}

export const idOf = ({ kind, metadata }: Manifest): string => `${kind} ${keyOf(metadata)}`;

/** Valid for Karpenter, and so worth simulating, though under Kerf the class launches nothing. */
const isOnlyUnsupported = ({ message }: Problem): boolean =>
  message.includes(NOT_SUPPORTED) || message.includes('not "al2@');

function selectsNothing(manifest: Manifest, { needs }: Recording): boolean {
  const read = normalize("PodDisruptionBudget", manifest);
  if (!read.ok) return false;
  const { namespace, selector } = read.entity;
  return !selector || !needs.all.some(({ pod }) => pod.namespace === namespace && matches(selector, pod.labels));
}

/** What the second arm has that the first has not. */
export class Changes {
  /** By `idOf`. Each stands for the whole span, whatever edits to its namesake were recorded. */
  readonly applied = new Map<string, Manifest>();
  readonly ignored = new Set<string>();
  /** Of what is valid, but will not do what it seems to. */
  readonly notes = new Set<string>();
  readonly #given: (Given & { place: string })[] = [];

  private constructor(readonly assignments: readonly Assignment[]) {}

  static async of(files: readonly Applied[], set: readonly string[]): Promise<Changes> {
    const changes = new Changes(set.map(assignmentOf));
    for (const file of files)
      await changes.#read(file).catch((error: unknown) => {
        throw placed(file.name, error);
      });
    return changes;
  }

  async #read({ name, text }: Applied): Promise<void> {
    const before = this.#given.length;
    await visitText(text, {
      object: (_, raw) => {
        const kind = kindOf(raw);
        if (!kind) return void this.ignored.add(textAt(raw, "kind") ?? "");
        checkKeys(kind, raw);
        const given = givenOf(kind, raw);
        this.#given.push({ ...given, place: name });
        this.applied.set(idOf(given.manifest), given.manifest);
        const known = knownFieldsOf(kind, raw).get(KUBELET);
        for (const key of Object.keys(mappingAt(raw, KUBELET)).filter((each) => !known?.includes(each)))
          this.notes.add(`${idOf(given.manifest)}: ${KUBELET}.${key} is neither checked nor simulated.`);
      },
      list: () => undefined,
      stray: (value) => {
        throw new InputError(`holds something that is no Kubernetes object: ${showValue(value)}`);
      },
    });
    if (this.#given.length === before)
      throw new InputError("holds no NodePool, NodeOverlay, PodDisruptionBudget or EC2NodeClass");
  }

  /** Refuses what neither the cluster nor a catalogue knows, and any fault that is not among the cluster's `own`. */
  async check(recording: Recording, own: readonly Problem[], catalog: Catalog | undefined): Promise<void> {
    if (this.applied.size + this.assignments.length === 0) return;
    const recorded = [...recording.start, ...recording.edits.flatMap(({ manifest }) => manifest ?? [])];
    const applied = [...this.applied.values()];
    const vocabulary = new Vocabulary(recorded, applied, [...new Set([await builtInCatalog(), catalog ?? []].flat())]);
    const checkTerms = (place: string, manifest: Manifest) => {
      for (const term of termsIn(manifest)) {
        const message = vocabulary.faultOf(term);
        if (message) throw refusal(`${place}: ${idOf(manifest)}`, { ...term, message });
        if (term.topic === LABEL.zone && !term.isExcluded && !vocabulary.has(term))
          this.notes.add(
            `The source shows no subnet or node in ${term.value}, so the simulation may launch none there.`,
          );
      }
    };
    for (const { place, manifest, problems } of this.#given) {
      const id = idOf(manifest);
      checkTerms(place, manifest);
      for (const problem of problems.filter((each) => !own.some((other) => sameValue(each, other)))) {
        if (!isOnlyUnsupported(problem)) throw refusal(`${place}: ${id}`, problem);
        this.notes.add(`${id} launches nothing: ${problem.field}: ${problem.message}.`);
      }
      if (recording.edits.some(({ kind, key }) => `${kind} ${key}` === id))
        this.notes.add(`${id} was edited in this span. What is applied stands for all of the span.`);
      if (manifest.kind === "PodDisruptionBudget" && selectsNothing(manifest, recording))
        this.notes.add(`${id} selects no pod. Check its namespace and its selector.`);
    }
    const kept = recorded.filter((each) => !this.applied.has(idOf(each)));
    const pools = [...kept, ...applied].filter(({ kind }) => kind === "NodePool");
    for (const assignment of this.assignments)
      for (const pool of poolsFor(assignment, pools))
        checkTerms(`--set ${assignment.text}`, assigned(pool, assignment));
    for (const pool of pools) this.of(pool);
  }

  /** What the second arm has in place of this object. */
  of(recorded: Manifest): Manifest {
    const given = this.applied.get(idOf(recorded));
    const identity = { uid: recorded.metadata.uid, creationTimestamp: recorded.metadata.creationTimestamp };
    const manifest = given ? { ...given, metadata: { ...given.metadata, ...identity } } : recorded;
    if (given && recorded.kind === "EC2NodeClass") {
      const { subnetSelectorTerms } = recorded.spec as { subnetSelectorTerms: unknown };
      return { ...manifest, spec: mergePatch(given.spec, { subnetSelectorTerms }), status: recorded.status };
    }
    if (manifest.kind !== "NodePool") return manifest;
    return this.assignments.filter((each) => isFor(each, manifest)).reduce(assigned, manifest);
  }
}
