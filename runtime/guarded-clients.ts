import type { ActuatorClients } from "../actuators/clients.ts";

/** The same clients, but each write first calls `check`, which throws if it must not be sent. */
export function guardWrites(clients: ActuatorClients, check: () => void): ActuatorClients {
  const { kube, ec2, launch } = clients;
  const guarded =
    <Args extends unknown[], Answer>(write: (...args: Args) => Promise<Answer>) =>
    async (...args: Args): Promise<Answer> => {
      check();
      return write(...args);
    };
  return {
    ...clients,
    kube: {
      list: kube.list.bind(kube),
      watch: kube.watch.bind(kube),
      get: kube.get.bind(kube),
      create: guarded(kube.create.bind(kube)),
      patch: guarded(kube.patch.bind(kube)),
      delete: guarded(kube.delete.bind(kube)),
      evict: guarded(kube.evict.bind(kube)),
      bind: guarded(kube.bind.bind(kube)),
    },
    ec2: {
      instancesTagged: ec2.instancesTagged.bind(ec2),
      instancesById: ec2.instancesById.bind(ec2),
      terminate: guarded(ec2.terminate.bind(ec2)),
    },
    launch: {
      createLaunchTemplate: guarded(launch.createLaunchTemplate.bind(launch)),
      deleteLaunchTemplate: guarded(launch.deleteLaunchTemplate.bind(launch)),
      createFleet: guarded(launch.createFleet.bind(launch)),
      tagInstance: guarded(launch.tagInstance.bind(launch)),
      createInstanceProfile: guarded(launch.createInstanceProfile.bind(launch)),
      addRole: guarded(launch.addRole.bind(launch)),
      removeRole: guarded(launch.removeRole.bind(launch)),
      deleteInstanceProfile: guarded(launch.deleteInstanceProfile.bind(launch)),
    },
  };
}
