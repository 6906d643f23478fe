import { CallError } from "../call-error.ts";
import type { QueueClient } from "../queue.ts";
import { answered, callAws } from "./errors.ts";
import { readClientConfig } from "./sdk-config.ts";
import { lazySqs, type Overrides } from "./services.ts";

const RECEIVE = { MaxNumberOfMessages: 10, WaitTimeSeconds: 20, VisibilityTimeout: 20 };

/** `queue` is a name or a URL. A name is looked up once. */
export function connectSqs(queue: string, overrides: Overrides) {
  // The receive loop does its own retries, and requests go to the configured endpoint whatever host the URL names.
  const config = { ...readClientConfig(), maxAttempts: 1, useQueueUrlAsEndpoint: false, ...overrides };
  const sqs = lazySqs(config);
  let url = /^https?:\/\//.test(queue) ? queue : undefined;
  return async () => {
    const { sdk, client } = await sqs();
    const action = `sqs:GetQueueUrl ${queue}`;
    const lookUp = () => client.send(new sdk.GetQueueUrlCommand({ QueueName: queue }));
    url ??= answered(action, (await callAws(action, lookUp)).QueueUrl);
    return { sdk, client, QueueUrl: url };
  };
}

export function connectQueue(queue: string, overrides: Overrides = {}): QueueClient {
  const connect = connectSqs(queue, overrides);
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
