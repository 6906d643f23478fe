/** Recorded with every decision. A test keeps it equal to the package's. */
export const VERSION = "0.3.0";
