import { formatTime } from "../../../dist/schemas/values/time.js";

export function metadataOf(random, name, createdAtMs, more) {
  return {
    name,
    uid: random.uuid(),
    resourceVersion: String(random.between(1e8, 2e8)),
    creationTimestamp: formatTime(createdAtMs),
    ...more,
  };
}

export const ownedBy = (apiVersion, kind, name, uid) => [
  { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true },
];

/** The set of an object's fields, as `managedFields` spells it. */
function fieldSetOf(value) {
  if (typeof value !== "object" || value === null) return {};
  const entries = Array.isArray(value)
    ? value.filter((item) => item.name ?? item.type).map((item) => [`k:{"name":"${item.name ?? item.type}"}`, item])
    : Object.entries(value).map(([key, child]) => [`f:${key}`, child]);
  return Object.fromEntries(entries.map(([key, child]) => [key, fieldSetOf(child)]));
}

/** The API server sends `managedFields` with every object. kubectl leaves them out. */
export function withManagedFields(object) {
  const { apiVersion, metadata, spec, status } = object;
  const entry = (manager, fields, more) => ({
    manager,
    operation: "Update",
    apiVersion,
    time: metadata.creationTimestamp,
    fieldsType: "FieldsV1",
    fieldsV1: fieldSetOf(fields),
    ...more,
  });
  const managedFields = [entry("kube-controller-manager", { metadata: { labels: metadata.labels }, spec })];
  if (status) managedFields.push(entry("kubelet", { status }, { subresource: "status" }));
  return { ...object, metadata: { ...metadata, managedFields } };
}
