import { SECOND } from "../../schemas/values/time.ts";

/** Without `throwOnRequestTimeout` the SDK only warns, and without `socketTimeout` a stalled body hangs for ever. */
const timeouts = (requestTimeout: number) => ({
  connectionTimeout: 5 * SECOND,
  socketTimeout: requestTimeout,
  requestTimeout,
  throwOnRequestTimeout: true,
});

/** Options for an SDK client that only reads. Region, credentials and endpoint are the SDK's to find. */
export const readClientConfig = () => ({ maxAttempts: 3, requestHandler: timeouts(30 * SECOND) });

/** Options for an SDK client that writes. Whether to repeat a write is a decision, so the SDK never does it. */
export const writeClientConfig = () => ({ maxAttempts: 1, requestHandler: timeouts(30 * SECOND) });
