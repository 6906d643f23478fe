import { z } from "zod";
import { WorkloadAccount } from "./accounts.ts";
import { Config } from "./config.ts";
import { Envelope, Event } from "./records.ts";
import { Savings } from "./savings.ts";
import { ScenarioDocument } from "./scenario.ts";

/** Of what is written, before defaults are filled in. Draft 7 is the one that most editors and validators know. */
const jsonSchemaOf = (title: string, schema: z.ZodType, reused: "inline" | "ref" = "inline") =>
  z.toJSONSchema(schema.meta({ title }), { target: "draft-7", io: "input", unrepresentable: "any", reused });

/** The JSON Schemas that the package publishes, by name. */
export const jsonSchemas = () => ({
  record: jsonSchemaOf("A record of a Kerf log", z.intersection(Envelope, Event), "ref"),
  config: jsonSchemaOf("Kerf's config file", Config),
  savings: jsonSchemaOf("What kerf savings -o json prints", Savings),
  scenario: jsonSchemaOf("The Scenario document of a Kerf scenario file", ScenarioDocument),
  workload: jsonSchemaOf("A workload, as the API and the library explain it", WorkloadAccount),
});
