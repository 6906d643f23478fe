/** `kerf savings --html`: one file with no script, which loads nothing. */
import { formatMonthly } from "../analysis/money.ts";
import type { Savings, SavingsFix } from "../schemas/savings.ts";
import { DAY, formatDuration, formatTime } from "../schemas/values/time.ts";
import { VERSION } from "../schemas/version.ts";
import type { Point } from "../schemas/what-if.ts";
import { markup, type Markup } from "./markup.ts";
import { basisOf, cents, fixedPerMonth, fixesTitleOf, rowsOf, trustTitleOf } from "./savings-rows.ts";
import { barChart, lineChart } from "./svg-charts.ts";

const STYLE = markup`
body { max-width: 760px; margin: 40px auto; padding: 0 20px; font: 15px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff; overflow-wrap: anywhere; }
h1 { margin: 4px 0 8px; font-size: 26px; line-height: 1.25; }
h2 { margin: 32px 0 8px; font-size: 18px; break-after: avoid; }
h3 { display: flex; justify-content: space-between; gap: 24px; margin: 0; font-size: 15px; }
h3 span:last-child { white-space: nowrap; color: #0b7a5b; }
p { margin: 6px 0; }
.aside, footer, thead { color: #566070; }
footer { margin-top: 32px; font-size: 13px; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 6px 0; border-bottom: 1px solid #dde1e7; text-align: left; font-weight: normal; }
td, thead th { padding-left: 16px; text-align: right; white-space: nowrap; }
article { margin: 12px 0; padding: 12px 16px; border: 1px solid #dde1e7; border-radius: 6px; }
pre { margin: 8px 0 0; padding: 8px 10px; background: #f3f5f8; font-size: 12px; white-space: pre-wrap; }
ul { margin: 0; padding-left: 20px; }
li { margin: 4px 0; }
svg { display: block; width: 100%; font-size: 15px; }
svg rect { fill: currentColor; }
svg line { stroke: #dde1e7; }
svg polyline { fill: none; stroke: currentColor; stroke-width: 2.5; stroke-linejoin: round; }
svg polyline.today { stroke-dasharray: 6 4; }
.amount { font-weight: 600; }
.tick { fill: #566070; font-size: 12px; }
.today { color: #667085; }
.kerf { color: #1f5fd6; }
.fixed { color: #0b7a5b; }
article, svg, table, li { break-inside: avoid; }
@media print { body { margin: 0 auto; font-size: 13px; } }
`;

function costBars(result: Savings): Markup {
  const { today, withKerf, fixes, managed } = result;
  const bar = (name: string, value: number, tone: string) => ({ name, value, tone, text: formatMonthly(value) });
  return barChart("Cost a month", [
    bar("Today", today.perMonth, "today"),
    ...(managed ? [] : [bar("With Kerf", withKerf.perMonth, "kerf")]),
    ...(fixes.length > 0 ? [bar("With the edits too", fixedPerMonth(result), "fixed")] : []),
  ]);
}

/** From one moment, today's cost is a level line, and the time counts from the switch. */
function costOverTime({ today, withKerf, method, managed, since, until }: Savings): Markup | false {
  if (withKerf.series.length < 2) return false;
  const sinceMs = Date.parse(since);
  const pointsOf = (series: readonly Point[], level?: number) =>
    series.map(({ at, costPerHour }) => [Date.parse(at), level ?? costPerHour] as const);
  const isReplay = method === "replay";
  const curves = [
    { tone: "today", points: isReplay ? pointsOf(today.series) : pointsOf(withKerf.series, today.perHour) },
    ...(managed ? [] : [{ tone: "kerf", points: pointsOf(withKerf.series) }]),
  ];
  const clock = (atMs: number) =>
    `${formatTime(Math.round(atMs))
      .slice(Date.parse(until) - sinceMs < DAY ? 11 : 0, 16)
      .replace("T", " ")} UTC`;
  const elapsed = (atMs: number) => (atMs > sinceMs ? `${formatDuration(atMs - sinceMs)} later` : "The switch");
  const title = isReplay ? "Cost an hour" : "Cost an hour, after the switch";
  return markup`<h2>${title}</h2>
<p><b class="today">╌╌ Today</b>${!managed && markup` &nbsp; <b class="kerf">━━ With Kerf, simulated</b>`}</p>
${lineChart(title, curves, { x: isReplay ? clock : elapsed, y: cents })}`;
}

const fixCard = ({ title, savingPerMonth, edit, risk }: SavingsFix, at: number) => markup`<article>
<h3><span>${at + 1}. ${title}</span><span>${formatMonthly(savingPerMonth)} a month</span></h3>
<p><b>Risk:</b> ${risk}</p>
<pre>${edit}</pre>
</article>
`;

const listUnder = (title: string, texts: readonly string[]) =>
  texts.length > 0 && markup`<h2>${title}</h2>\n<ul>\n${texts.map((text) => markup`<li>${text}</li>\n`)}</ul>`;

export function savingsPage(result: Savings): string {
  const { summary, fixes, trust, notes } = result;
  const rows = rowsOf(result).map(
    ([name, today, withKerf]) => markup`<tr><th scope="row">${name}</th><td>${today}</td><td>${withKerf}</td></tr>\n`,
  );
  const edits = markup`<h2>${fixesTitleOf(result)}</h2>
<p class="aside">Each saving comes on top of Kerf's, and of the edits above it.</p>
${fixes.map(fixCard)}`;
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>What switching to Kerf would change</title>
<style>${STYLE}</style>
<main>
<h1>${summary}</h1>
<p class="aside">Kerf chooses and removes the servers (nodes) on which a Kubernetes cluster runs its work (pods). ${basisOf(result)} ${trustTitleOf(result)}.</p>
<h2>Cost a month</h2>
${costBars(result)}
<h2>Side by side</h2>
<table>
<thead><tr><td></td><th scope="col">Today</th><th scope="col">With Kerf</th></tr></thead>
${rows}</table>
${costOverTime(result)}
${fixes.length > 0 && edits}
${listUnder(trustTitleOf(result), trust.reasons)}
${listUnder("Notes", notes)}
</main>
<footer>US dollars for the servers alone, without disks or traffic. A month is 730 hours. Made by Kerf ${VERSION}.</footer>
</html>`.text;
}
