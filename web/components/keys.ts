import { useEffect, useEffectEvent } from "react";
import { createStore } from "../store.ts";

const KEY = "kerf.shortcuts";

/** They can be switched off, because speech input sets off single keys by accident. */
export const shortcutsOn = createStore(localStorage.getItem(KEY) !== "off");

export function switchShortcuts(on: boolean): void {
  localStorage.setItem(KEY, on ? "on" : "off");
  shortcutsOn.set(on);
}

/** A single key, anywhere but in a dialog or where text is typed. */
export function useKey(key: string, act: () => void): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== key || event.metaKey || (event.ctrlKey && !event.altKey) || !shortcutsOn.get()) return;
    if (event.target instanceof Element && event.target.closest('input:not([type="range"]), textarea, select, dialog'))
      return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
