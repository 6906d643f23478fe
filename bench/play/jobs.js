// The Jobs of the scenario `batch`, in order of arrival.
import { chance } from "./chance.js";
import { InputError, numberIn, readText } from "./input.js";

/** Each column, with its least value. */
const COLUMNS = { startSecond: 0, cpuMillis: 1, memoryMi: 1, runSeconds: 0 };
const NAMES = Object.keys(COLUMNS);
const [SHORTEST_RUN, LONGEST_RUN] = [10, 480];

const inOrder = (jobs) => jobs.toSorted((a, b) => a.startSecond - b.startSecond);
const cellsOf = (line) => line.split(",").map((cell) => cell.trim().replace(/^"(.*)"$/, "$1"));

/** Jobs come in groups of one shape. Run times are spread evenly on a log scale, and a fifth of them are the longest. */
export function generateJobs({ seed, count, arrivalSeconds }) {
  const { random, pick } = chance(seed);
  const runSeconds = () => (random() < 0.2 ? LONGEST_RUN : SHORTEST_RUN * (LONGEST_RUN / SHORTEST_RUN) ** random());
  const jobs = [];
  while (jobs.length < count) {
    const [first, cpus, miPerCpu] = [
      random() * arrivalSeconds,
      pick([1, 2, 4, 4, 8, 12, 16]),
      pick([2048, 3072, 4096]),
    ];
    for (let index = 0, size = pick([1, 1, 1, 2, 4, 8]); index < size && jobs.length < count; index++) {
      const startSecond = Math.min(Math.floor(first) + index, arrivalSeconds);
      jobs.push({
        startSecond,
        cpuMillis: cpus * 1000,
        memoryMi: cpus * miPerCpu,
        runSeconds: Math.round(runSeconds()),
      });
    }
  }
  return inOrder(jobs);
}

/** Reads CSV whose first line names the columns. Other columns and blank lines are passed over. */
export function readJobs(path) {
  const lines = readText(path).split(/\r\n|\r|\n/);
  const [header, ...rows] = lines.flatMap((line, index) =>
    line.trim() ? { at: index + 1, cells: cellsOf(line) } : [],
  );
  const missing = NAMES.filter((name) => !header?.cells.includes(name));
  if (missing.length > 0)
    throw new InputError(`${path} has no column ${missing.join(" or ")}. Its first line must name ${NAMES.join(",")}.`);
  if (rows.length === 0) throw new InputError(`${path} has no Jobs.`);

  function jobOf({ at, cells }) {
    if (cells.length !== header.cells.length)
      throw new InputError(`${path}, line ${at}: ${cells.length} values for ${header.cells.length} columns.`);
    const fields = Object.entries(COLUMNS).map(([name, least]) => {
      const text = cells[header.cells.indexOf(name)];
      if (numberIn(text) >= least) return [name, numberIn(text)];
      throw new InputError(`${path}, line ${at}: ${name} must be a number of at least ${least}, not "${text}".`);
    });
    return Object.fromEntries(fields);
  }
  return inOrder(rows.map(jobOf));
}
