import { parseArgs } from "node:util";
import { InputError, numberIn } from "./input.js";
import { SCENARIOS } from "./scenarios/index.js";

const COMMON_SETTINGS = { seed: 1, bootSeconds: 20, bootJitterSeconds: 15, warmUpSeconds: 0, killEverySeconds: 0 };
const DECIMAL_SETTINGS = ["bootSeconds", "bootJitterSeconds", "startSeconds"];
const POSITIVE_SETTINGS = ["period", "reportEverySeconds", "count"];
const OPTIONS = {
  set: { type: "string", multiple: true, default: [] },
  prices: { type: "string" },
  crds: { type: "string" },
  out: { type: "string" },
  help: { type: "boolean", short: "h" },
};

export const USAGE = `Usage: node bench/play.js SCENARIO [--set NAME=VALUE]... [--prices FILE] [--crds DIR] [--out DIR] -- COMMAND...
In the controller's command, {dir} becomes the run's folder and each {port} a free port.
Scenarios: ${[...SCENARIOS.keys()].join(", ")}`;

function settingFrom(pair, defaults) {
  const [, name, text] = pair.match(/^([^=]+)=(.*)$/s) ?? [];
  if (!name) throw new InputError(`--set takes NAME=VALUE, not "${pair}".`);
  if (!Object.hasOwn(defaults, name))
    throw new InputError(`This scenario has no setting "${name}". It has: ${Object.keys(defaults).join(", ")}.`);
  if (typeof defaults[name] === "string") return [name, text];
  const [value, isWhole] = [numberIn(text), !DECIMAL_SETTINGS.includes(name)];
  const least = POSITIVE_SETTINGS.includes(name) ? 1 : 0;
  if (!(value >= least) || (isWhole && !Number.isInteger(value)))
    throw new InputError(`${name} must be a ${isWhole ? "whole " : ""}number of at least ${least}, not "${text}".`);
  return [name, value];
}

function parse(args) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new InputError(`${error.message.split(". ")[0]}.\n${USAGE}`);
  }
}

export function readArguments(args) {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const { values, positionals } = parse(args.slice(0, end));
  const { set, help, ...files } = values;
  if (help) return { help };
  const [[name], command] = [positionals, args.slice(end + 1)];
  if (positionals.length !== 1) throw new InputError(`Name one scenario.\n${USAGE}`);
  const scenario = SCENARIOS.get(name);
  if (!scenario) throw new InputError(`There is no scenario named ${name}.\n${USAGE}`);
  if (command.length === 0) throw new InputError(`Give the controller's command after --.\n${USAGE}`);
  const defaults = { ...COMMON_SETTINGS, ...scenario.defaults };
  const settings = { ...defaults, ...Object.fromEntries(set.map((pair) => settingFrom(pair, defaults))) };
  return { name, scenario, settings, command, ...files };
}
