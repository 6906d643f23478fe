import { BadgePercent, Boxes, CopyPlus, Signpost, TrendingUp } from "lucide-react";
import type { Influence } from "../../../schemas/accounts.ts";
import { Badge, type Look } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { List } from "../../components/table.tsx";

export const INFLUENCES = {
  "buy-ahead": { tone: "accent", icon: TrendingUp, label: "Buying ahead" },
  steering: { tone: "accent", icon: Signpost, label: "Steering" },
  surge: { tone: "accent", icon: CopyPlus, label: "Surge" },
  commitment: { tone: "accent", icon: BadgePercent, label: "Commitment" },
  buffer: { tone: "accent", icon: Boxes, label: "Buffer" },
} as const satisfies Record<Influence["kind"], Look>;

export function Influences({ influences }: { influences: readonly Influence[] }) {
  if (influences.length === 0) return null;
  return (
    <Card title="What else bears on it" flush>
      <List rows={influences}>
        {({ kind, message }) => (
          <li key={message}>
            <Badge {...INFLUENCES[kind]} /> {message}
          </li>
        )}
      </List>
    </Card>
  );
}
