import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

/** A TCP proxy in front of a loopback server, for playing a network that fails. */
export async function startProxy(target: string) {
  const { protocol, port } = new URL(target);
  const open = new Set<Socket>();
  let accepted = 0;
  const server = createServer((client) => {
    accepted++;
    const upstream = connect(Number(port), "127.0.0.1");
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      open.add(from);
      from.pipe(to);
      from.on("error", () => to.destroy()).on("close", () => open.delete(from));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `${protocol}//127.0.0.1:${(server.address() as AddressInfo).port}`,
    connections: () => accepted,
    /** The present connections stay open and carry nothing more. New ones work. */
    stall: () => open.forEach((socket) => socket.unpipe().pause()),
    stop() {
      server.close();
      open.forEach((socket) => socket.destroy());
    },
  };
}
