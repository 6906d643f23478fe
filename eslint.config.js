import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import globals from "globals";
import { builtinModules } from "node:module";
import tseslint from "typescript-eslint";
import { noIdleGenerator } from "./scripts/lint-generators.mjs";

const core = ["schemas", "producers", "projections", "deciders", "actuators", "log", "clients"];

/** The import table of docs/design/architecture.md: what each folder may import besides itself. */
const mayImport = {
  schemas: [],
  producers: ["schemas", "clients"],
  projections: ["schemas"],
  deciders: ["schemas", "projections"],
  actuators: ["schemas", "clients"],
  log: ["schemas"],
  clients: ["schemas"],
  runtime: core,
  simulator: [...core.filter((folder) => folder !== "deciders"), "runtime"],
  analysis: [...core, "runtime", "simulator"],
  hub: [...core, "runtime", "simulator", "analysis"],
  cli: [...core, "runtime", "simulator", "analysis", "hub"],
  web: ["schemas"],
  library: [...core, "analysis"],
};

const lower = ["core", "offers", "scheduling"];

/** The same for the folders of deciders/. None imports the files at its top, which wire them together. */
const mayImportInDeciders = {
  core: [],
  offers: ["core"],
  scheduling: ["core", "offers"],
  search: lower,
  demand: lower,
  methods: [...lower, "search", "demand"],
  admit: lower,
  workflows: [...lower, "search", "demand", "methods", "admit"],
  report: [...lower, "search", "demand", "methods", "admit", "workflows"],
};
const folders = Object.keys(mayImport);
const pureFolders = ["projections", "deciders"];
const sdkHomes = { kafkajs: "log", "@kubernetes/": "clients", "@aws-sdk/": "clients" };

function bannedImports(folder) {
  const banned = [...folders, "test", "bench"].filter(
    (other) => other !== folder && !mayImport[folder].includes(other),
  );
  const bans = [
    {
      regex: `^(\\.\\./)+(${banned.join("|")})/`,
      message: `${folder}/ may import only: ${mayImport[folder].join(", ") || "itself"}.`,
    },
  ];
  for (const [sdk, home] of Object.entries(sdkHomes)) {
    if (home !== folder) bans.push({ regex: `^${sdk}`, message: `This SDK stays inside ${home}/.` });
  }
  if (pureFolders.includes(folder))
    bans.push({ regex: "^[^.]", message: `${folder}/ is pure: it imports no package and no Node module.` });
  if (folder === "schemas") {
    const withEffects = builtinModules.filter((name) => name !== "crypto");
    bans.push({
      regex: `^(node:)?(${withEffects.join("|")})$`,
      message: "Pure code imports schemas/, so it does no I/O either.",
    });
  }
  return bans;
}

function bannedInDeciders(folder) {
  const allowed = mayImportInDeciders[folder];
  const banned = Object.keys(mayImportInDeciders).filter((other) => other !== folder && !allowed.includes(other));
  const paths = [...banned.map((other) => `${other}/`), "(decide|decision|rest)\\.ts"];
  const message = `In deciders/, ${folder}/ may import only: ${allowed.join(", ") || "itself"}.`;
  return [...bannedImports("deciders"), { regex: `^(\\.\\./)+(deciders/)?(${paths.join("|")})`, message }];
}

function importRules(folder, patterns) {
  const dynamic = patterns.map(({ regex, message }) => ({
    selector: `ImportExpression[source.value=/${regex.replaceAll("/", "\\u002F")}/]`,
    message,
  }));
  return {
    files: [`${folder}/**`],
    rules: { "no-restricted-imports": ["error", { patterns }], "no-restricted-syntax": ["error", ...dynamic] },
  };
}

const message = "Replay must give the same answer on any machine: take time, order and chance from the state.";
const purity = {
  files: [...pureFolders.map((folder) => `${folder}/**`), "hub/deciders/**", "hub/log/{fold,state}.ts"],
  rules: {
    "no-restricted-globals": [
      "error",
      ...[
        "Date",
        "Intl",
        "Promise",
        "WeakRef",
        "console",
        "crypto",
        "fetch",
        "global",
        "globalThis",
        "performance",
        "process",
        "queueMicrotask",
        "setImmediate",
        "setInterval",
        "setTimeout",
      ].map((name) => ({ name, message })),
    ],
    "no-restricted-properties": [
      "error",
      { object: "Math", property: "random", message },
      ...["localeCompare", "toLocaleString", "toLocaleLowerCase", "toLocaleUpperCase"].map((property) => ({
        property,
        message,
      })),
    ],
  },
};

export default defineConfig(
  { ignores: ["dist", "coverage"] },
  { languageOptions: { globals: globals.node } },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: folders.map((folder) => `${folder}/**/*.{ts,tsx}`),
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    plugins: { kerf: { rules: { "no-idle-generator": noIdleGenerator } } },
    rules: {
      "kerf/no-idle-generator": "error",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      // The source has no enums, and looking for them in zod's types takes a third of the time and gigabytes.
      "@typescript-eslint/no-unsafe-enum-assignment": "off",
      "@typescript-eslint/no-confusing-void-expression": "off",
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }] } },
  {
    files: ["web/**/*.{ts,tsx}"],
    plugins: { "react-hooks": reactHooks },
    languageOptions: { globals: globals.browser },
    rules: { "react-hooks/rules-of-hooks": "error", "react-hooks/exhaustive-deps": "error" },
  },
  { files: ["bench/dashboard.js"], languageOptions: { globals: globals.browser } },
  folders.map((folder) => importRules(folder, bannedImports(folder))),
  Object.keys(mayImportInDeciders).map((folder) => importRules(`deciders/${folder}`, bannedInDeciders(folder))),
  purity,
);
