import { z } from "zod";
import { isMapping, labels, listOf, name, optionalText, time } from "./fields.ts";

/** Left unchecked and uncopied: Kerf reads a few annotations, and the rest may be large. */
const annotations = z.custom<Record<string, unknown>>(isMapping, "must be a mapping").nullish();

export const Metadata = z.object({
  name,
  namespace: optionalText,
  uid: optionalText,
  creationTimestamp: time,
  deletionTimestamp: time,
  finalizers: listOf(z.string()),
  labels: labels.nullish(),
  annotations,
});
export type Metadata = z.infer<typeof Metadata>;

/** For the kinds whose edits Kerf attributes. */
export const EditedMetadata = Metadata.extend({
  generation: z.int().nullish(),
  managedFields: listOf(z.object({ manager: optionalText, subresource: optionalText, time })),
});
export type EditedMetadata = z.infer<typeof EditedMetadata>;
