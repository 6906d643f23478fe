import { carryOut } from "../actuators/carry-out.ts";
import type { ActuatorClients } from "../actuators/clients.ts";
import { CallError } from "../clients/call-error.ts";
import { FURTHEST_BEHIND_MS } from "../projections/absence.ts";
import { actionKey, commandId, isAction, type Action, type CommandOf } from "../schemas/commands/index.ts";
import type { Decision, Outcome } from "../schemas/decisions.ts";
import type { PodEnding } from "../schemas/reasons/ending-wording.ts";
import { guardWrites } from "./guarded-clients.ts";
import { PodEvents, type Endings } from "./pod-events.ts";

/** Each lane has its own calls in flight, so that no slow launch, report or deletion cost holds up a drain. */
const LANE_WIDTH = { cluster: 32, launches: 32, reports: 4, steering: 2 };
type Lane = keyof typeof LANE_WIDTH;

const LANES: Partial<Record<Action["type"], Lane>> = {
  LaunchInstance: "launches",
  ShowVerdict: "reports",
  ShowHealth: "reports",
  ShowRebalanceAdvice: "reports",
  TagInstance: "reports",
  SetDeletionCost: "steering",
};

/** Whether an action can end a pod, an instance or their traffic, or lead to that. One that can needs a fresh view. */
const DISRUPTIVE: { [Type in Action["type"]]: boolean | ((action: CommandOf<Type>) => boolean) } = {
  EvictPod: true,
  SurgePod: true,
  // A pod must go back on any view, as when Kerf stands down.
  ReturnPod: false,
  DeletePod: true,
  ForceOutPod: true,
  TerminateInstance: true,
  ForceTermination: true,
  MarkOutOfService: true,
  // A deleted Node or claim is drained and terminated, with no way back.
  DeleteObject: true,
  // Running nodes would lose their credentials.
  DeleteInstanceProfile: true,
  // A Node that is let go takes its pods and its volumes' attachments with it.
  SetFinalizer: ({ present }) => !present,
  // Taints must come off on any view, as when Kerf stands down.
  MarkNode: ({ mark }) => mark === "disrupted",
  CreateClaim: false,
  NumberAttempt: false,
  LaunchInstance: false,
  RecordLaunch: false,
  RegisterNode: false,
  NominatePods: false,
  BindPod: false,
  OpenNode: false,
  InitializeNode: false,
  TagInstance: false,
  CreateLaunchTemplate: false,
  DeleteLaunchTemplate: false,
  CreateInstanceProfile: false,
  SetDeletionCost: false,
  StampClaim: false,
  MarkDrift: false,
  DemoteNode: false,
  ReportClaim: false,
  ReportClass: false,
  ReportPool: false,
  ReportBuffer: false,
  ReportOverlay: false,
  ShowVerdict: false,
  ShowHealth: false,
  ShowRebalanceAdvice: false,
};

function isDisruptive<Type extends Action["type"]>(type: Type, action: CommandOf<Type>): boolean {
  const rule: boolean | ((action: CommandOf<Type>) => boolean) = DISRUPTIVE[type];
  return typeof rule === "boolean" ? rule : rule(action);
}

interface Job {
  id: string;
  action: Action;
  /** When the view that it was decided on was last known to be whole. */
  asOfMs: number;
  ending?: PodEnding;
}

export interface Authority {
  /** Whether this process still holds the Lease and the log. */
  mayAct(): boolean;
  /** Whether it may still publish the Events of pods that it has ended. They change nothing, and may outlast `mayAct`. */
  mayTell(): boolean;
  isViewWhole(): boolean;
}

function checkLease(isHeld: boolean): void {
  if (!isHeld) throw new CallError("throttled", "NotLeader", "this process no longer acts for the cluster");
}

/** Carries out the actions of durable decisions, and reports one outcome for each. */
export class Dispatcher {
  readonly #waiting: Record<Lane, Job[]> = { cluster: [], launches: [], reports: [], steering: [] };
  readonly #running: Record<Lane, number> = { cluster: 0, launches: 0, reports: 0, steering: 0 };
  readonly #podEvents: PodEvents;

  constructor(
    private readonly clients: ActuatorClients,
    private readonly authority: Authority,
    private readonly report: (outcome: Outcome) => void,
  ) {
    this.#podEvents = new PodEvents(guardWrites(clients, () => checkLease(authority.mayTell())));
  }

  get isBusy(): boolean {
    return Object.values(this.#running).some((count) => count > 0);
  }

  get isTelling(): boolean {
    return this.#podEvents.isBusy;
  }

  dispatch({ sawSeq, commands }: Decision, asOfMs: number, endings?: Endings): void {
    commands.forEach((action, index) => {
      if (!isAction(action)) return;
      const lane = LANES[action.type] ?? "cluster";
      this.#waiting[lane].push({ id: commandId(sawSeq, index), action, asOfMs, ending: endings?.get(action) });
      if (this.#running[lane] < LANE_WIDTH[lane]) void this.#work(lane);
    });
  }

  async #work(lane: Lane): Promise<void> {
    this.#running[lane]++;
    for (let job = this.#waiting[lane].shift(); job; job = this.#waiting[lane].shift()) {
      const [{ id, action, ending }, check] = [job, this.#check.bind(this, job)];
      const result = await carryOut(action, guardWrites(this.clients, check));
      this.report({ id, action: actionKey(action), ...result });
      if (ending) this.#podEvents.add(ending, result);
    }
    this.#running[lane]--;
  }

  #check({ action, asOfMs }: Job): void {
    checkLease(this.authority.mayAct());
    const isFresh = this.authority.isViewWhole() && this.clients.clock.monotonicMs() - asOfMs <= FURTHEST_BEHIND_MS;
    if (isDisruptive(action.type, action) && !isFresh)
      throw new CallError("throttled", "StaleView", "the view went stale before the call");
  }
}
