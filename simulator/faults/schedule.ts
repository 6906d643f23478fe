import { NEEDED_KINDS } from "../../schemas/observations.ts";
import type { FaultKind } from "../../schemas/scenario.ts";
import { formatDuration, MINUTE, SECOND } from "../../schemas/values/time.ts";
import type { Random } from "../random.ts";
import type { World } from "../world/world.ts";
import type { Deployment } from "./deployment.ts";
import { LATEST_EVENT_MS, Weather } from "./weather.ts";

const MEAN_GAP_MS = 45 * SECOND;
const LONGEST_MS = 90 * SECOND;
/** A crash comes within this many moments, so that it falls among the calls of a busy pass too. */
const CRASH_WITHIN = 120;
const FURTHEST_JUMP_MS = 10 * MINUTE;

export interface FaultPlan {
  kinds: readonly FaultKind[];
  fromMs: number;
  /** Every fault is over by then. */
  untilMs: number;
}

interface Stage {
  world: World;
  weather: Weather;
  deployment: Deployment;
  tell: (message: string) => void;
  loseLog: () => void;
}

function strike(kind: FaultKind, lastsMs: number, random: Random, stage: Stage): string | undefined {
  const { world, weather, deployment } = stage;
  const { leader } = deployment;
  const spell = (changes: Partial<Weather>, what: string) => {
    const calm = Object.entries(new Weather()).filter(([field]) => field in changes);
    Object.assign(weather, changes);
    world.time.after(lastsMs, () => Object.assign(weather, Object.fromEntries(calm)));
    return `${what} for ${formatDuration(lastsMs)}`;
  };
  const pause = (ms: number) => {
    leader?.life.pause();
    world.time.after(ms, () => leader?.life.resume());
    return leader && `${leader.name} stands still for ${formatDuration(ms)}`;
  };
  const share = () => random.pick([0.05, 0.2, 0.5]);
  switch (kind) {
    case "crash":
      if (leader) leader.life.diesAtMoment = leader.life.moments + random.between(1, CRASH_WITHIN);
      return undefined;
    case "deposed":
      return pause(Math.max(lastsMs, 25 * SECOND));
    case "pause":
      return pause(lastsMs % (12 * SECOND));
    case "dropped-watches": {
      const message = spell({ unwatchable: NEEDED_KINDS.filter(() => random.chance(0.1)) }, "Watches break");
      world.dropWatches({ expire: random.chance(0.5) });
      return message;
    }
    case "late-events":
      return spell({ lateMs: random.between(100, LATEST_EVENT_MS) }, "Events come late, and some twice,");
    case "timeouts":
      return spell({ timeouts: share() }, "Calls time out");
    case "throttling":
      return spell({ throttling: share() }, "Calls are throttled");
    case "clock-jump": {
      const skewMs = random.between(-FURTHEST_JUMP_MS, FURTHEST_JUMP_MS);
      return spell({ skewMs }, `The clock is ${formatDuration(Math.abs(skewMs))} ${skewMs < 0 ? "behind" : "ahead"}`);
    }
    case "full-disk":
      return spell({ isDiskFull: true }, "The disk is full");
    case "slow-disk":
      return spell({ diskMs: random.between(100, 15 * SECOND) }, "The disk is slow");
    case "lost-log":
      stage.loseLog();
      return "The log is lost";
  }
}

/** Sets the faults of a run, all from the seed. They may overlap. */
export function scheduleFaults({ kinds, fromMs, untilMs }: FaultPlan, stage: Stage): void {
  const { world, deployment } = stage;
  const random = world.random.stream("faults");
  for (let atMs = fromMs; kinds.length > 0;) {
    atMs += random.between(1, 2 * MEAN_GAP_MS);
    if (atMs >= untilMs) return;
    const kind = random.pick(kinds);
    const lastsMs = Math.min(random.between(SECOND, LONGEST_MS), untilMs - atMs);
    deployment.hasStandby ||= kind === "deposed";
    world.time.at(atMs, () => {
      const message = strike(kind, lastsMs, random, stage);
      if (message !== undefined) stage.tell(message);
    });
  }
}
