import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Command } from "../schemas/commands/index.ts";
import { Config } from "../schemas/config.ts";
import { EVENT_TYPES } from "../schemas/records.ts";
import { Reason } from "../schemas/verdicts.ts";
import { ANNOTATION } from "../schemas/well-known.ts";

const pages = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs", { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join("docs", name)),
];
const missingFrom = (page, names) => names.filter((name) => !readFileSync(page, "utf8").includes(`\`${name}\``));

test("the docs name every record, command, reason and config key", () => {
  expect(
    missingFrom("docs/reference/records.md", [...EVENT_TYPES, ...Command.options.map(({ shape }) => shape.type.value)]),
  ).toEqual([]);
  expect(
    missingFrom(
      "docs/reference/verdicts.md",
      Reason.options.map(({ shape }) => shape.kind.value),
    ),
  ).toEqual([]);
  expect(missingFrom("docs/reference/config.md", Object.keys(Config.shape))).toEqual([]);
});

test("one page names every annotation and every default of a pool", () => {
  const defaults = Object.keys(Config.shape.poolDefaults.in.unwrap().unwrap().shape);
  expect(defaults).toContain("emptyAfter");
  expect(missingFrom("docs/reference/annotations.md", [...Object.values(ANNOTATION), ...defaults])).toEqual([]);
});

test.each(pages)("every link in %s leads to a file, and to a heading of it", (page) => {
  const links = [...readFileSync(page, "utf8").matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)];
  const broken = links.filter(([, file, anchor]) => {
    const path = file ? join(dirname(page), file) : page;
    if (!existsSync(path) || !anchor) return !existsSync(path);
    const headings = [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)];
    return !headings.some(
      ([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-") === anchor,
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("every page that is named by its path exists", () => {
  const texts = [...pages, "charts/kerf/values.yaml", "charts/kerf/alerts.yaml"].map((file) =>
    readFileSync(file, "utf8"),
  );
  const named = texts.join("\n").match(/(?<![\w/])docs\/[\w/-]+\.md/g);
  expect(named.filter((path) => !existsSync(path))).toEqual([]);
});

test("the README links every page", () => {
  expect(pages.slice(1).filter((page) => !readFileSync("README.md", "utf8").includes(`(${page})`))).toEqual([]);
});
