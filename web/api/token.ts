import { createStore } from "../store.ts";

const KEY = "kerf.token";

/** Kept for this tab only, and never put in a URL. */
export const token = createStore(sessionStorage.getItem(KEY));

export function setToken(next: string | null): void {
  if (next === null) sessionStorage.removeItem(KEY);
  else sessionStorage.setItem(KEY, next);
  token.set(next);
}
