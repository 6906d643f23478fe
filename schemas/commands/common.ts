import { z } from "zod";

export function command<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), ...shape });
}

/** The UID is a precondition: an object that has been replaced under the same name is never touched. */
export const ObjectRef = z.object({ name: z.string(), uid: z.string() });
export type ObjectRef = z.infer<typeof ObjectRef>;
export const refOf = ({ name, uid }: ObjectRef): ObjectRef => ({ name, uid });

export const PodRef = ObjectRef.extend({ namespace: z.string() });
export type PodRef = z.infer<typeof PodRef>;
export const podRefOf = ({ namespace, name, uid }: PodRef): PodRef => ({ namespace, name, uid });
