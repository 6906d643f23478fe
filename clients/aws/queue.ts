import { CallError } from "../call-error.ts";
import type { QueueClient } from "../queue.ts";
import { callAws } from "./errors.ts";
import { readClientConfig } from "./sdk-config.ts";
import { lazySqs, type Overrides } from "./services.ts";

const RECEIVE = { MaxNumberOfMessages: 10, WaitTimeSeconds: 20, VisibilityTimeout: 20 };

/** `queue` is a name or a URL. */
export function connectQueue(queue: string, overrides: Overrides = {}): QueueClient {
  // The receive loop does its own retries, and requests go to the configured endpoint whatever host the URL names.
  const config = { ...readClientConfig(), maxAttempts: 1, useQueueUrlAsEndpoint: false, ...overrides };
  const sqs = lazySqs(config);
  let url = /^https?:\/\//.test(queue) ? queue : undefined;

  async function connect() {
    const { sdk, client } = await sqs();
    const lookUp = () => client.send(new sdk.GetQueueUrlCommand({ QueueName: queue }));
    url ??= (await callAws(`sqs:GetQueueUrl ${queue}`, lookUp)).QueueUrl;
    return { sdk, client, QueueUrl: url };
  }

  return {
    async receive(abortSignal) {
      const { sdk, client, QueueUrl } = await connect();
      const command = new sdk.ReceiveMessageCommand({ QueueUrl, ...RECEIVE });
      const { Messages = [] } = await callAws(`sqs:ReceiveMessage ${queue}`, () =>
        client.send(command, { abortSignal }),
      );
      return Messages.map(({ MessageId = "", ReceiptHandle = "", Body = "" }) => ({
        id: MessageId,
        receipt: ReceiptHandle,
        body: Body,
      }));
    },
    async delete(receipts) {
      const { sdk, client, QueueUrl } = await connect();
      const Entries = receipts.map((ReceiptHandle, index) => ({ Id: `${index}`, ReceiptHandle }));
      const action = `sqs:DeleteMessageBatch ${queue}`;
      const { Failed: [failed] = [] } = await callAws(action, () =>
        client.send(new sdk.DeleteMessageBatchCommand({ QueueUrl, Entries })),
      );
      if (failed) throw new CallError("refused", failed.Code ?? "Failed", `${action}: ${failed.Message ?? "failed"}`);
    },
  };
}
