import { useSyncExternalStore } from "react";

/** A value that lives outside React, and redraws whatever uses it. */
export function createStore<T>(value: T) {
  const listeners = new Set<() => void>();
  const get = () => value;
  const subscribe = (listener: () => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
  const set = (next: T) => {
    value = next;
    for (const listener of listeners) listener();
  };
  return { get, set, useValue: () => useSyncExternalStore(subscribe, get) };
}
