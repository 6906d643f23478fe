import { setFlagsFromString } from "node:v8";

/**
 * Where memory is plentiful, V8 lets the heap reach four times what is in use before it collects. A controller's
 * memory is requested for good, so this has it collect at one and a half times.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=50");
}
