import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

export type Tone = "plain" | "accent" | "good" | "warn" | "bad" | "past";

/** A tone always comes with a shape and a word, so that nothing is told by colour alone. */
export interface Look {
  tone: Tone;
  icon: LucideIcon;
  label: string;
}

export function Badge({ tone = "plain", icon: Icon, label, children }: Partial<Look> & { children?: ReactNode }) {
  return (
    <span className="badge" data-tone={tone}>
      {Icon && <Icon aria-hidden />}
      <span className="clip">{children ?? label}</span>
    </span>
  );
}
