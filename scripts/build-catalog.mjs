// Writes the built-in catalogue:
//   npm run build
//   pip install --no-deps --target /tmp/sources moto==5.2.7 apache-libcloud==3.9.1
//   pip install --no-deps --target /tmp/retired moto==5.1.22
//   node scripts/build-catalog.mjs /tmp/sources /tmp/retired
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { shapeOf } from "../dist/clients/aws/catalog-shapes.js";
import { withInferredPrices } from "../dist/producers/catalog/infer-prices.js";
import { LICENCE_MICROS_PER_CPU } from "../dist/projections/list-price.js";
import { Catalog } from "../dist/schemas/objects/catalog.js";
import { PAR } from "../dist/schemas/regional-prices.js";
import { toMicros } from "../dist/schemas/values/scalars.js";
import { estimateLicences, estimatePrices, estimateRegions } from "./estimate-prices.mjs";

const [packages, ...older] = process.argv.slice(2);
if (!packages) {
  console.error("usage: node scripts/build-catalog.mjs FOLDER [OLDER...]");
  console.error(
    "FOLDER is where pip has installed moto and apache-libcloud. An OLDER moto adds the types that AWS has retired.",
  );
  process.exit(2);
}

const describedIn = (folder) =>
  JSON.parse(gunzipSync(readFileSync(join(folder, "moto/ec2/resources/instance_types.json.gz"))));
const described = Object.assign({}, ...[packages, ...older].reverse().map(describedIn));
const { ec2_linux: linux, ec2_windows: windows } = JSON.parse(
  readFileSync(join(packages, "libcloud/data/pricing.json")),
).compute;

const shapes = Object.values(described)
  .flatMap((info) => shapeOf(info) ?? [])
  .sort((a, b) => (a.name < b.name ? -1 : 1));
const [prices, licences] = [estimatePrices(shapes, linux), estimateLicences(shapes, linux, windows)];
const listed = shapes.map((shape) => {
  const [price, licence] = [prices.get(shape.name), licences.get(shape.name)];
  const isUnusual = Math.abs(toMicros(licence) / (shape.cpus * LICENCE_MICROS_PER_CPU) - 1) > 0.01;
  return {
    ...shape,
    onDemandMicros: price && toMicros(price),
    licenceMicros: isUnusual ? toMicros(licence) : undefined,
  };
});
const { types, regions, ...head } = Catalog.parse({
  region: "us-east-1",
  estimated: true,
  spotEstimated: true,
  regions: estimateRegions(shapes, linux, PAR),
  types: withInferredPrices(listed, listed),
});

// One region or type a line, so that a new edition reads as a diff.
const regionLines = Object.entries(regions).map(([name, levels]) => `"${name}":${JSON.stringify(levels)}`);
const typeLines = types.map((type) => JSON.stringify(type));
const text = `${JSON.stringify(head).slice(0, -1)},"regions":{\n${regionLines.join(",\n")}\n},"types":[\n${typeLines.join(",\n")}\n]}\n`;
writeFileSync(new URL("../producers/catalog/built-in.json", import.meta.url), text);
console.log(
  `${types.length} types, ${types.length - prices.size} with an inferred price; ${regionLines.length} other regions`,
);
