/** For tests of the mechanism of steering: a method that steers whichever nodes the test names. */
export const [COST, MARK] = ["controller.kubernetes.io/pod-deletion-cost", "kerf.dev/deletion-cost"];

const wishes = new Map();

/** Takes each node's deletion cost, by its name. */
export function steer(costs, shunned = true) {
  wishes.clear();
  for (const [name, deletionCost] of Object.entries(costs)) wishes.set(name, { deletionCost, shunned });
}

export function* proposeSteering({ machines }) {
  for (const machine of machines) {
    const wish = wishes.get(machine.subject.name);
    if (wish) yield { kind: "Steer", machine, ...wish };
  }
}
