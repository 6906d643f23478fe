import type { z } from "zod";
import { InputError } from "../../schemas/errors.ts";
import { KUBE_KINDS } from "../../schemas/kube-kinds.ts";
import { KubePriorityClass, KubeRuntimeClass } from "../../schemas/kube/admission.ts";
import { problemOf } from "../../schemas/problem.ts";
import { isSystemClass } from "../normalize/pod-shape.ts";
import { textAt, valueAt } from "../normalize/raw.ts";

const KINDS = ["RuntimeClass", "PriorityClass"] as const;
export type ClassKind = (typeof KINDS)[number];

/** The RuntimeClasses and PriorityClasses among some objects, and what their pods show of those that are not. */
export class AdmissionClasses {
  /** Both by kind and name. */
  readonly #given = new Map<string, { raw: unknown; file: string }>();
  readonly #shown = new Map<string, object>();
  #defaultPriorityClass?: string;

  static among(objects: readonly unknown[]): AdmissionClasses {
    const classes = new AdmissionClasses();
    for (const raw of objects) classes.add(raw, "the input");
    return classes;
  }

  add(raw: unknown, file: string): void {
    const [said, name] = [textAt(raw, "kind"), textAt(raw, "metadata", "name")];
    if (said === "Pod") return this.#learnFrom(valueAt(raw, "spec"));
    const kind = KINDS.find((each) => each === said);
    if (!kind || !name) return;
    this.#given.set(`${kind} ${name}`, { raw, file });
    if (kind === "PriorityClass" && valueAt(raw, "globalDefault") === true) this.#defaultPriorityClass = name;
  }

  has(kind: ClassKind, name: string): boolean {
    return this.#given.has(`${kind} ${name}`);
  }

  /** Whether a pod shows its value or its overhead. Its node selector and tolerations cannot be told from the pod's own. */
  isShown(kind: ClassKind, name: string): boolean {
    return this.#shown.has(`${kind} ${name}`);
  }

  /** As manifests: those that only pods show. */
  get inferred(): object[] {
    return [...this.#shown].flatMap(([key, manifest]) => (this.#given.has(key) ? [] : manifest));
  }

  runtimeClass(name: string | undefined): KubeRuntimeClass | undefined {
    return name ? this.#read(`RuntimeClass ${name}`, KubeRuntimeClass) : undefined;
  }

  /** With no name, that of the default class. */
  priorityOf(given: string | null | undefined): number | undefined {
    const name = given || this.#defaultPriorityClass;
    return name ? this.#read(`PriorityClass ${name}`, KubePriorityClass)?.value : undefined;
  }

  #learnFrom(spec: unknown): void {
    const show = (kind: ClassKind, name: string, fields: object) =>
      this.#shown.set(`${kind} ${name}`, {
        apiVersion: KUBE_KINDS[kind].apiVersion,
        kind,
        metadata: { name },
        ...fields,
      });
    const [runtime, podFixed] = [textAt(spec, "runtimeClassName"), valueAt(spec, "overhead")];
    if (runtime && podFixed) show("RuntimeClass", runtime, { overhead: { podFixed } });
    const [priority, value] = [textAt(spec, "priorityClassName"), valueAt(spec, "priority")];
    if (priority && !isSystemClass(priority) && typeof value === "number") show("PriorityClass", priority, { value });
  }

  #read<T>(key: string, schema: z.ZodType<T>): T | undefined {
    const { raw = this.#shown.get(key), file = "the input" } = this.#given.get(key) ?? {};
    if (raw === undefined) return undefined;
    const read = schema.safeParse(raw);
    if (read.success) return read.data;
    const { field, message } = problemOf(read.error);
    throw new InputError(`${file}: ${key}: ${field}: ${message}`);
  }
}
