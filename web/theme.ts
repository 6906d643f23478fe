import { createStore } from "./store.ts";

type Theme = "light" | "dark";

const KEY = "kerf.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (prefersDark.matches ? "dark" : "light");
const theme = createStore(systemTheme());

export const useTheme = theme.useValue;

function apply(): void {
  const chosen = localStorage.getItem(KEY);
  const next = chosen === "light" || chosen === "dark" ? chosen : systemTheme();
  document.documentElement.dataset.theme = next;
  theme.set(next);
}

/** Choosing the system's own theme goes back to following the system. */
export function chooseTheme(next: Theme): void {
  if (next === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, next);
  apply();
}

export function followTheme(): void {
  prefersDark.addEventListener("change", apply);
  apply();
}

/** A canvas cannot use CSS variables. */
export const colourOf = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
