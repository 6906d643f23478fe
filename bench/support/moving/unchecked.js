/** Stands in for the simulator's checker under an earlier controller, which is not held to today's invariants. */
export class Checker {
  breach;
  disturb() {}
  stored() {}
  disrupting() {}
  steering() {}
  serving(_, serve) {
    return serve();
  }
  failed(message) {
    throw new Error(`The earlier controller failed: ${message}`);
  }
}
