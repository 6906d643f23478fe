import { randomUUID } from "node:crypto";
import type { Json } from "./admin.ts";

export interface Answer {
  status: number;
  type: string;
  body: string;
}

export const element = (xml: string, name: string) => xml.match(new RegExp(`<${name}>([^<]*)</${name}>`))?.[1] ?? "";

export const elements = (fields: object) =>
  Object.entries(fields)
    .map(([name, value]) => `<${name}>${value}</${name}>`)
    .join("");

export const items = (list: object[]) => list.map((fields) => `<item>${elements(fields)}</item>`).join("");

export const jsonAnswer = (value: object, status = 200): Answer => ({
  status,
  type: "application/x-amz-json-1.1",
  body: JSON.stringify(value),
});

export const ec2Answer = (action: string, fields: object): Answer => ({
  status: 200,
  type: "text/xml",
  body: `<${action}Response>${elements({ requestId: randomUUID(), ...fields })}</${action}Response>`,
});

export const ec2Error = (Code: string, Message: string, status = 400): Answer => ({
  status,
  type: "text/xml",
  body: `<Response><Errors><Error>${elements({ Code, Message })}</Error></Errors></Response>`,
});

/** Turns the query protocol's `A.1.B=x` into `{ A: { 1: { B: "x" } } }`. */
export function unflatten(body: string): Json {
  const root: Json = {};
  for (const [path, value] of new URLSearchParams(body)) {
    const steps = path.split(".");
    const leaf = steps.pop() ?? "";
    steps.reduce((node, step) => (node[step] ??= {}), root)[leaf] = value;
  }
  return root;
}

export const listOf = (numbered?: object): Json[] => Object.values(numbered ?? {});

/** `numbered("A", ["x"])` is `{ "A.1": "x" }`. */
export const numbered = (prefix: string, values: string[], suffix = "") =>
  Object.fromEntries(values.map((value, index) => [`${prefix}.${index + 1}${suffix}`, value]));

export const tagParameters = (resourceType: string, tags: Record<string, string>) => ({
  "TagSpecification.1.ResourceType": resourceType,
  ...numbered("TagSpecification.1.Tag", Object.keys(tags), ".Key"),
  ...numbered("TagSpecification.1.Tag", Object.values(tags), ".Value"),
});
