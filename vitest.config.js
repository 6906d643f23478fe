import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// No test may reach AWS or its metadata service, whatever the machine's own settings are.
const env = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_REGION: "us-east-1",
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
};

export default defineConfig({
  test: {
    // Vitest would leave a core idle, which on two is half. End-to-end tests mostly wait.
    maxWorkers: Math.max(availableParallelism(), 2),
    projects: [
      { test: { name: "unit", env, include: ["test/**/*.test.ts"], exclude: ["test/e2e/**"], testTimeout: 60_000 } },
      {
        test: {
          name: "e2e",
          env,
          include: ["test/e2e/**/*.test.ts"],
          globalSetup: ["test/e2e/support/tools.ts"],
          testTimeout: 240_000,
          hookTimeout: 240_000,
        },
      },
    ],
  },
});
