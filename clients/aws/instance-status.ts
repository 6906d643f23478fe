import {
  DescribeInstanceStatusCommand,
  EC2Client,
  type InstanceStatus as SdkStatus,
  type InstanceStatusSummary,
} from "@aws-sdk/client-ec2";
import { isTroubled, type InstanceStatus } from "../../schemas/interruption.ts";
import type { StatusCheck } from "../../schemas/repair.ts";
import type { InstanceStatusClient } from "../instance-status.ts";
import { answered, callAws } from "./errors.ts";
import { readClientConfig } from "./sdk-config.ts";
import type { Overrides } from "./services.ts";

const ACTION = "ec2:DescribeInstanceStatus";
const PAGE_SIZE = 1000;
/** EC2 lists an event for up to a week after it is over, and says so only in its description. */
const IS_OVER = /^\[(Completed|Canceled)\]/;

function impairment(check: StatusCheck, summary: InstanceStatusSummary | undefined): InstanceStatus["impaired"] {
  if (summary?.Status !== "impaired") return [];
  const sinceMs = summary.Details?.find(({ ImpairedSince }) => ImpairedSince)?.ImpairedSince?.getTime();
  return [{ check, ...(sinceMs !== undefined && { sinceMs }) }];
}

const toStatus = ({ InstanceId = "", InstanceStatus, SystemStatus, Events = [] }: SdkStatus): InstanceStatus => ({
  id: InstanceId,
  impaired: [...impairment("InstanceStatusCheck", InstanceStatus), ...impairment("SystemStatusCheck", SystemStatus)],
  events: Events.flatMap(({ Code, Description = "" }) => (Code && !IS_OVER.test(Description) ? [Code] : [])),
});

export function connectInstanceStatus(overrides: Overrides = {}): InstanceStatusClient {
  const client = new EC2Client({ ...readClientConfig(), ...overrides });
  return {
    // This call cannot filter by tag.
    async troubled() {
      const found: InstanceStatus[] = [];
      let NextToken: string | undefined;
      do {
        const command = new DescribeInstanceStatusCommand({ MaxResults: PAGE_SIZE, NextToken });
        const page = await callAws(ACTION, () => client.send(command));
        found.push(...answered(ACTION, page.InstanceStatuses).map(toStatus).filter(isTroubled));
        NextToken = page.NextToken;
      } while (NextToken);
      return found;
    },
  };
}
