import { classFields } from "../../deciders/methods/drift/fields.ts";
import type { State } from "../../projections/state.ts";
import type { Subnet } from "../../schemas/objects/node-class.ts";
import { canonicalJson } from "../../schemas/values/canonical.ts";
import { subnetsOf, type Manifest } from "../../simulator/world/staging/restore/index.ts";
import { classManifest } from "../../simulator/world/staging/restore/pools.ts";

interface Known {
  fields?: string;
  images?: string;
  subnets: Subnet[];
  /** Goes up with each change to the class, or to its images, that drifts nodes. To learn of them first is none. */
  revision: number;
}

/** Follows the EC2NodeClasses of a log, so that their copies drift nodes only when they did. */
export class RecordedClasses {
  readonly #known = new Map<string, Known>();

  constructor(start: State) {
    for (const { name } of start.classes.values()) this.note(start, name);
  }

  /** `firstSubnets` is set when they have only now become known. */
  note(state: State, name: string): { manifest: Manifest; firstSubnets?: Subnet[] } {
    const nodeClass = state.classes.get(name);
    const ids = (state.resolutions.get(name) ?? nodeClass?.status)?.images.map(({ id }) => id) ?? [];
    const was = this.#known.get(name) ?? { subnets: [], revision: 0 };
    const fields = nodeClass ? canonicalJson(classFields(nodeClass, undefined)) : was.fields;
    const images = ids.sort().join() || was.images;
    const isDrifting = (was.fields ?? fields) !== fields || (was.images ?? images) !== images;
    const revision = was.revision + Number(isDrifting);
    const found = subnetsOf(state, name, was.subnets);
    const subnets = found.length > 0 ? found : was.subnets;
    this.#known.set(name, { fields, images, subnets, revision });
    return {
      manifest: classManifest(name, nodeClass, subnets, revision),
      firstSubnets: was.subnets.length === 0 && found.length > 0 ? found : undefined,
    };
  }
}
