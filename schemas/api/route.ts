import type { z } from "zod";

export interface Route {
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** With `:name` for each of `params`. */
  path: string;
  summary: string;
  access: "open" | "read" | "write";
  params?: z.ZodObject;
  query?: z.ZodObject;
  body?: z.ZodType;
  response: z.ZodType;
}
