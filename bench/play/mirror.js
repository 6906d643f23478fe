import { EventEmitter } from "node:events";

/** Every object of one kind, kept current by a watch. It emits each change as `change`. */
export class Mirror extends EventEmitter {
  #byUid = new Map();

  constructor(admin, apiVersion, kind, onFault) {
    super();
    this.#follow(admin.watch(apiVersion, kind)).catch(onFault);
  }

  get all() {
    return [...this.#byUid.values()];
  }

  async #follow(changes) {
    for await (const { type, object } of changes) {
      if (type === "DELETED") this.#byUid.delete(object.metadata.uid);
      else this.#byUid.set(object.metadata.uid, object);
      this.emit("change", object);
    }
  }
}
