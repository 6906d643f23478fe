import {
  CLASS_STAMP,
  hashed,
  POOL_STAMP,
  readStamp,
  writeStamp,
  type Digest,
  type Stamp,
} from "../../schemas/digests.ts";
import { canonicalJson } from "../../schemas/values/canonical.ts";
import type { Labels } from "../../schemas/values/scalars.ts";
import type { Pseudonyms } from "./pseudonyms.ts";
import {
  isCode,
  isFigure,
  isPublicBareKey,
  isPublicLabel,
  isWorded,
  OWNED_DOMAINS,
  SHARED_DOMAIN,
} from "./vocabulary.ts";
import { WORDS } from "./words.ts";

/** A run of anything but spaces and punctuation, with the punctuation that names and addresses hold inside. */
const CHUNK = /[^\s!-/:-@[-`{-~]+(?:[-_./:@+]+[^\s!-/:-@[-`{-~]+)*/g;
const TAINT_EFFECT = /^(.+)(:(?:NoSchedule|PreferNoSchedule|NoExecute))$/;
const FIELD_PATH = /^(?:spec|status|metadata)\./;
const KEY_OF_NAME = /^karpenter\.|name$/i;
const CLUSTER_TAG = "kubernetes.io/cluster/";
const HASHED = hashed("");

/** Hides each sort of string in the way that keeps its meaning to the deciders. */
export class Censor {
  /** Label and taint keys whose values something compares as numbers. */
  readonly comparedKeys = new Set<string>();
  /** The types and reasons of conditions that only Karpenter and Kerf write. */
  readonly ownCodes = new Set<string>();
  /** Such as `m6i`, which messages may then name too. */
  readonly #publicValues = new Set<string>();
  readonly #keys = new Map<string, string>();
  readonly #stamped = new Map<string, Digest>();

  constructor(readonly names: Pseudonyms) {}

  /** Of a label, taint, tag, resource or condition. */
  readonly key = (key: string): string => {
    let hidden = this.#keys.get(key);
    if (hidden === undefined) this.#keys.set(key, (hidden = this.#hideKey(key)));
    return hidden;
  };

  value(key: string, value: string): string {
    if (key === POOL_STAMP || key === CLASS_STAMP) return this.#stamp(value);
    if (isPublicLabel(key, value)) {
      this.#publicValues.add(value);
      return value;
    }
    if (this.comparedKeys.has(key) && /^[+-]?\d+$/.test(value)) return value;
    // Kerf gives this value to a label that must exist and for which nobody names one.
    if (value === "default" && !KEY_OF_NAME.test(key)) return value;
    const isSetting = key.startsWith("kerf.dev/") || /^karpenter\.sh\/(do-not-disrupt|.*-timestamp)$/.test(key);
    return isSetting && isFigure(value) ? value : this.names.of(value);
  }

  labels(labels: Labels): Labels {
    return Object.fromEntries(Object.entries(labels).map(([key, value]) => [this.key(key), this.value(key, value)]));
  }

  /** Of free text, only listed words and small figures stay. */
  readonly text = (text: string): string => text.replace(CHUNK, (chunk) => this.#hideChunk(chunk));

  /** A stamp shortens and sorts its values, so they must be made again from the hidden pool or class. */
  learnStamp(original: Stamp, hidden: Stamp): void {
    for (const [field, digest] of Object.entries(original))
      this.#stamped.set(canonicalJson([field, digest]), hidden[field] ?? null);
  }

  #hideKey(key: string): string {
    if (isPublicBareKey(key) || this.ownCodes.has(key)) return key;
    if (key.startsWith(CLUSTER_TAG)) return CLUSTER_TAG + this.names.of(key.slice(CLUSTER_TAG.length));
    const [domain = "", ...rest] = key.split("/");
    const name = rest.join("/");
    if (OWNED_DOMAINS.has(domain) && /^[a-z\d-]*$/.test(name)) return key;
    const shared = SHARED_DOMAIN.exec(domain)?.[1];
    if (shared === undefined) return this.names.of(key);
    const subdomain = domain.slice(0, -shared.length - 1);
    const hiddenDomain = !subdomain || isWorded(subdomain) ? domain : `${this.names.of(subdomain)}.${shared}`;
    return rest.length === 0 ? hiddenDomain : `${hiddenDomain}/${isWorded(name) ? name : this.names.of(name)}`;
  }

  #hideChunk(chunk: string): string {
    if (isFigure(chunk) || isCode(chunk)) return chunk;
    const [, taint, effect = ""] = TAINT_EFFECT.exec(chunk) ?? [];
    if (taint !== undefined) return this.#hideChunk(taint) + effect;
    // Somebody's name may be an ordinary word.
    if (this.names.legend.has(chunk)) return this.names.of(chunk);
    if (this.#publicValues.has(chunk)) return chunk;
    const isPlain = WORDS.has(chunk) || FIELD_PATH.test(chunk) || /^[a-z]+[A-Z]\w*$/.test(chunk);
    return isPlain && isWorded(chunk) ? chunk : this.key(chunk);
  }

  #stamp(text: string): string {
    const fields = Object.entries(readStamp(text)).map(([field, digest]): [string, Digest] => {
      const learned = this.#stamped.get(canonicalJson([field, digest]));
      if (learned !== undefined) return [field, learned];
      return [/^[A-Za-z.]+@\d+$/.test(field) ? field : this.names.of(field), this.#digest(digest)];
    });
    return writeStamp(Object.fromEntries(fields));
  }

  #digest(digest: Digest): Digest {
    if (typeof digest !== "string") return digest && this.labels(digest);
    if (digest.startsWith(HASHED)) return hashed(this.names.of(digest.slice(HASHED.length)));
    return /^\d{1,6}$/.test(digest) ? digest : digest.split(", ").map(this.text).sort().join(", ");
  }
}
