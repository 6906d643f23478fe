import { expect, test } from "vitest";
import type { KubeClient } from "../../clients/kube.ts";
import { pollKarpenterLease } from "../../producers/karpenter-lease.ts";
import { START_MS, brief, virtualContext } from "./virtual-time.ts";

const HOUR_AGO_MS = START_MS - 3_600_000;
const lease = (namespace: string, renewedMs: number, holderIdentity = "karpenter-0") => ({
  metadata: { namespace },
  spec: { holderIdentity, leaseDurationSeconds: 15, renewTime: new Date(renewedMs).toISOString().replace("Z", "000Z") },
});

function stage(leases: (elapsedMs: number) => object[], known: string[] = []) {
  const { context, after } = virtualContext();
  const list = async () => ({ items: leases(context.clock.monotonicMs()), resourceVersion: "1" });
  void pollKarpenterLease({ list } as Partial<KubeClient> as KubeClient, known, context);
  return async (ms: number) => (await after(ms)).map(brief);
}

test("only a held and fresh lease is live, and it is recorded before the sync", async () => {
  const after = stage(() => [
    lease("b", START_MS),
    lease("a", START_MS),
    lease("old", HOUR_AGO_MS),
    lease("free", START_MS, ""),
  ]);
  expect(await after(29_000)).toEqual(["KarpenterLeasesObserved a,b", "WatchSynced"]);
  expect(await after(1000)).toEqual(["KarpenterLeasesObserved"]);
});

test("a Karpenter whose clock is far behind is live while it is seen to renew", async () => {
  const after = stage((elapsedMs) => [lease("a", HOUR_AGO_MS + Math.min(elapsedMs, 60_000))]);
  expect(await after(75_000)).toEqual(["WatchSynced", "KarpenterLeasesObserved a"]);
  expect(await after(5000)).toEqual(["KarpenterLeasesObserved"]);
});

test("and stays live across a restart of Kerf", async () => {
  const after = stage((elapsedMs) => [lease("a", HOUR_AGO_MS + elapsedMs)], ["a"]);
  expect(await after(60_000)).toEqual(["WatchSynced"]);
});

test("a failed look is a loss, never a sign that Karpenter has gone", async () => {
  const after = stage(
    (elapsedMs) => {
      if (elapsedMs < 30_000) throw new Error("down");
      return [];
    },
    ["a"],
  );
  expect(await after(29_000)).toEqual(["WatchLost down"]);
  expect(await after(1000)).toEqual(["KarpenterLeasesObserved", "WatchSynced"]);
});

test("one that nobody renews runs out, whatever its stamp or its duration says", async () => {
  const { metadata, spec } = lease("long", START_MS);
  const endless = { metadata, spec: { ...spec, leaseDurationSeconds: 2 ** 31 - 1 } };
  const after = stage(() => [lease("future", START_MS + 86_400_000), endless]);
  expect(await after(1000)).toEqual(["KarpenterLeasesObserved future,long", "WatchSynced"]);
  expect(await after(30_000)).toEqual(["KarpenterLeasesObserved long"]);
  expect(await after(600_000)).toEqual(["KarpenterLeasesObserved"]);
});

test("a Karpenter whose clock is far ahead is live while it renews", async () => {
  const after = stage((elapsedMs) => [lease("a", START_MS + 3_600_000 + elapsedMs)]);
  expect(await after(120_000)).toEqual(["KarpenterLeasesObserved a", "WatchSynced"]);
});
