import { InputError } from "../../schemas/errors.ts";

/** The question was well formed, but what it names does not exist. */
export class NotFound extends InputError {}
