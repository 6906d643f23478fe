/** From a file to the JSON or YAML values in it. */
import { InputError } from "../../schemas/errors.ts";
import { showValue } from "../../schemas/problem.ts";
import { openText, type DumpFile, type LongText } from "./files.ts";
import { jsonDocuments, looksLikeJson } from "./json.ts";
import { visit, type Visitor } from "./objects.ts";

/** `kubectl cluster-info dump` puts containers' logs between its lists. */
const CONTAINER_LOGS = /^==== START logs for [^]*?(==== END logs for .*|(?![^]))/gm;
const TABLE_HEADER = /^\s*(NAMESPACE +)?NAME( {2,}|\t)[A-Z]/;
const KUBECTL_MESSAGE = /^\s*((error|Error from server|Unable to connect|The connection to|No resources found).*)/;
const START_CHARACTERS = 1000;

type OnDocument = (value: unknown) => void;

async function readYaml(chunks: AsyncIterable<string> | Iterable<string>, onDocument: OnDocument): Promise<void> {
  const { yamlDocuments } = await import("./yaml.ts");
  for await (const document of yamlDocuments(chunks)) onDocument(document);
}

async function readWhole(whole: string, onDocument: OnDocument): Promise<void> {
  const text = whole.includes("==== START logs for ") ? whole.replace(CONTAINER_LOGS, "") : whole;
  const start = text.slice(0, START_CHARACTERS);
  if (!/\S/.test(text)) throw new InputError("is empty");
  if (TABLE_HEADER.test(start))
    throw new InputError("is kubectl's table output; add -o yaml or -o json to the command");
  const message = KUBECTL_MESSAGE.exec(start)?.[1];
  if (message && !/^error\w/.test(message))
    throw new InputError(`holds a message, not a dump: ${showValue(message.trim())}`);
  if (!looksLikeJson(start)) return readYaml([text], onDocument);
  for (const document of jsonDocuments(text)) onDocument(document);
}

async function readLong({ start, chunks }: LongText, onDocument: OnDocument): Promise<void> {
  if (!looksLikeJson(start.slice(0, START_CHARACTERS))) return readYaml(chunks, onDocument);
  const { streamJson } = await import("./json-stream.ts");
  return streamJson(chunks, onDocument);
}

/** Errors leave the file's name to the caller. */
export function visitText(text: string | LongText, visitor: Visitor): Promise<void> {
  const onDocument = (document: unknown) => visit(document, visitor);
  return typeof text === "string" ? readWhole(text, onDocument) : readLong(text, onDocument);
}

/** Shows the visitor everything in a file. An InputError, the visitor's too, gets the file's name. */
export async function visitFile(file: DumpFile, visitor: Visitor): Promise<void> {
  try {
    await visitText(await openText(file.path), visitor);
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${file.name}: ${error.message}`, { cause: error }) : error;
  }
}
