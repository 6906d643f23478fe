import builtIn from "../../producers/catalog/built-in.json";
import { InputError, readText } from "./input.js";

function readPrices(path) {
  const text = readText(path);
  let prices;
  try {
    prices = JSON.parse(text);
  } catch (error) {
    throw new InputError(`${path} is not JSON: ${error.message}`);
  }
  if (prices?.constructor !== Object)
    throw new InputError(
      `${path} must hold an object from instance type to dollars an hour, such as {"m6i.large": 0.096}.`,
    );
  for (const [type, dollars] of Object.entries(prices))
    if (!Number.isFinite(dollars) || dollars <= 0)
      throw new InputError(`${path}: the price of ${type} must be a number above 0, not ${JSON.stringify(dollars)}.`);
  return prices;
}

/** What the cloud sells: the built-in catalogue's types that have a price there, or else in the file at `path`. */
export function readShapes(path) {
  const prices = path === undefined ? undefined : readPrices(path);
  const shapes = builtIn.types.flatMap(({ name, arch, cpus, memoryMi, enis, ipsPerEni, gpu, onDemandMicros }) => {
    const dollars = prices ? prices[name] : onDemandMicros / 1e6;
    const [family, size] = name.split(".");
    const [pods, gpus] = [enis * (ipsPerEni - 1) + 2, gpu?.manufacturer === "nvidia" ? gpu.count : undefined];
    return dollars ? { type: name, family, size, arch, cpus, memoryMi, pods, gpus, dollars } : [];
  });
  if (shapes.length === 0) throw new InputError(`${path} has the price of no instance type that is known here.`);
  return shapes;
}
