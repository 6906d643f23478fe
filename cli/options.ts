import { InvalidArgumentError, Option, type Command } from "commander";

export const TIME = "RFC 3339, UTC as Kerf prints it, or relative such as -2h, +10m or -1d";
export const AT = "the time to ask about, by default the newest in the source";
export const PRICES = "a JSON object from instance type to on-demand dollars an hour";
export const SOURCES = "a log, an exported file, or dump files and folders (- is standard input)";
export const LOG = "a log's folder, kafka://host:port[,host:port], or an exported file";

/** A check whose findings have been printed. */
export class CheckFailed extends Error {}

export function define(program: Command, name: string, description: string, ...examples: string[]): Command {
  const lines = examples.map((example) => `  kerf ${name} ${example}`.trimEnd());
  return program
    .command(name)
    .description(description)
    .addHelpText("after", `\nExamples:\n${lines.join("\n")}`);
}

export const printing = (command: Command): Command =>
  command.addOption(new Option("-o, --output <format>", "how to print").choices(["text", "json"]).default("text"));

export const readingLogs = (command: Command): Command =>
  printing(command)
    .option("--cluster <name>", "which cluster, where the log holds several")
    .option("--observer", "on Kafka, read the observer's log and not the manager's");

export const overriding = (command: Command): Command =>
  command
    .option("--prices <file>", PRICES)
    .option("--catalog <file>", "instance types and prices, as kerf catalog saves them")
    .option("--config <file>", "a config file, for its poolDefaults, commitments and Karpenter's settings");

export const readingDumps = (command: Command, at: string): Command =>
  overriding(command.option("--at <time>", `${at}: ${TIME}`));

export const wholeNumber =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
