import { createHmac, hash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { createServer } from "node:tls";

const [API_VERSIONS, SASL_HANDSHAKE, SASL_AUTHENTICATE] = [18, 17, 36];
const int = (value: number, bytes: number) => Buffer.from(value.toString(16).padStart(2 * bytes, "0"), "hex");
const sized = (text: string, bytes: number) => Buffer.concat([int(text.length, bytes), Buffer.from(text)]);

/** Whether a token is a request to connect that is signed, by Signature Version 4, with this key for this region. */
function isSigned(token: string, secretKey: string, region: string): boolean {
  const { host, searchParams: query } = new URL(Buffer.from(token, "base64url").toString());
  const [signature, time] = [query.get("X-Amz-Signature"), query.get("X-Amz-Date") ?? ""];
  for (const unsigned of ["X-Amz-Signature", "User-Agent"]) query.delete(unsigned);
  query.sort();
  const request = ["GET", "/", query, `host:${host}\n`, "host", hash("sha256", "")].join("\n");
  const scope = [time.slice(0, 8), region, "kafka-cluster", "aws4_request"];
  const signed = ["AWS4-HMAC-SHA256", time, scope.join("/"), hash("sha256", request)].join("\n");
  const sign = (key: Buffer, text: string) => createHmac("sha256", key).update(text).digest();
  const expected = [...scope, signed].reduce(sign, Buffer.from(`AWS4${secretKey}`)).toString("hex");
  return signature === expected && query.get("Action") === "kafka-cluster:Connect";
}

/** Stands in for MSK's IAM listener: it ends TLS, checks the token, and passes the rest to a real broker's plain port. */
export async function startMskListener(options: {
  port: number;
  brokerPort: number;
  pem: string;
  secretKey: string;
  region: string;
}) {
  const open = new Set<Socket>();
  const pem = readFileSync(options.pem);
  const server = createServer({ key: pem, cert: pem }, (client) => {
    const broker = connect(options.brokerPort, "127.0.0.1");
    open.add(client).add(broker);
    client.on("error", () => broker.destroy()).on("close", () => broker.destroy());
    broker.on("error", () => client.destroy()).pipe(client);
    // Until it is let in, a client sends one small request at a time.
    client.on("data", function guard(request: Buffer) {
      const answer = (...body: Buffer[]) => {
        const bytes = Buffer.concat([request.subarray(8, 12), int(0, 2), ...body]);
        client.write(Buffer.concat([int(bytes.length, 4), bytes]));
      };
      const api = request.readInt16BE(4);
      if (api === API_VERSIONS) return void broker.write(request);
      if (api === SASL_HANDSHAKE) return answer(int(1, 4), sized("OAUTHBEARER", 2));
      const token = /n,,\p{Cc}auth=Bearer ([\w-]+)\p{Cc}{2}$/u.exec(request.toString("latin1"))?.[1];
      if (api !== SASL_AUTHENTICATE || !token) return void client.destroy();
      const isLetIn = isSigned(token, options.secretKey, options.region);
      answer(sized("", 2), sized(isLetIn ? "" : '{"status":"invalid_token"}', 4), int(0, 8));
      if (isLetIn) client.off("data", guard).pipe(broker);
    });
  });
  await once(server.listen(options.port, "127.0.0.1"), "listening");
  return () => {
    server.close();
    for (const socket of open) socket.destroy();
  };
}
