// Counter samples: a line chart for each numeric argument of each counter.

import { query } from "./api.js";
import { nanosecondsOf, real, shown, typedTime } from "./format.js";
import { extent, run } from "./state.js";
import { colourOf } from "./theme.js";
import { hasKey, isInvented, likeTest } from "./threads.js";
import { grouped } from "./track_sets.js";

/**
 * @typedef {object} Counter
 * @property {number} number  in the list
 * @property {string} name  with its id, if it has one
 * @property {string} key
 * @property {string} thread  if its process has the counter on several
 * @property {string | null} process
 * @property {number | null} rank
 * @property {number | null} pid
 * @property {string} test  selects its samples
 * @property {[number, number][]} points  times and values, in the window that was last loaded
 */

const MOST_COUNTERS = 2000;
const MOST_KINDS = 64;
const MOST_POINTS = 4096;
/** These say which counter a sample is of. */
const NO_SERIES = /^(event_)?id$|^type$|hash$|,/;

/**
 * cpu-0 and cpu-17 have the same arguments, so one sample serves for both.
 * @param {string} name
 */
function kindOf(name) {
  return name.replace(/\d+/g, "");
}

/**
 * @param {string} test
 * @param {AbortSignal} signal
 */
async function numericKeys(test, signal) {
  const { lines } = await query({ counters: true, also: test, lines: true, limit: 1 }, signal);
  const values = (lines.length && JSON.parse(lines[0]).args) || {};
  const isNumber = (/** @type {string} */ key) => /^-?[\d.]+(e[-+]?\d{1,3})?$/i.test(values[key]);

  return Object.keys(values)
    .filter((key) => !NO_SERIES.test(key) && isNumber(key))
    .sort();
}

/**
 * A row for each counter of each process.
 * @param {AbortSignal} signal
 */
async function counterRows(signal) {
  const ids = ["id", "event_id"].filter(hasKey).map((key) => `,args.${key}`);
  const fields = `run_dir,rank,host,pid,process,name${ids.join("")}`;

  // Paraver's counters, which have a type, are each thread's own.
  const thread = `thread=${hasKey("type") ? "if(has(args.type), tid)" : "if(not has(name), tid)"}`;
  const parameters = { "group-by": `${fields},${thread}`, sort: `${fields},thread`, agg: "count" };
  const { rows } = await query({ ...parameters, counters: true, limit: MOST_COUNTERS }, signal);
  const threads = grouped(rows, ({ process }) => process);

  return rows.map((row) => {
    const id = row["args.event_id"] ?? row["args.id"] ?? null;
    const hasOthers = threads.get(row.process)?.some((other) => other.thread !== row.thread);
    const isOwn = hasOthers && row.thread !== null;
    return {
      row,
      name: shown(id === null ? row.name : `${row.name}[${id}]`),
      thread: isOwn && !isInvented(row.thread) ? `thread ${row.thread}` : "",
      test: likeTest({ ...row, tid: row.thread }, isOwn ? `${fields},tid` : fields),
    };
  });
}

/** @param {AbortSignal} signal */
export async function listCounters(signal) {
  /** @type {Counter[]} */
  const counters = [];
  /** @type {Map<string, string[]>} */
  const keys = new Map();

  for (const { row, ...names } of run.counters ? await counterRows(signal) : []) {
    const kind = kindOf(row.name);
    const owner = { ...row, process: row.process, rank: row.rank, pid: row.pid };

    if (!keys.has(kind) && keys.size < MOST_KINDS)
      keys.set(kind, await numericKeys(names.test, signal));
    for (const key of keys.get(kind) || [])
      counters.push({ ...owner, ...names, key, number: counters.length, points: [] });
  }
  return counters;
}

/**
 * The last sample before the window, and the first after it, carry the line to its edges.
 * @param {Counter[]} counters  of one test
 * @param {import("./strip.js").Grid} grid
 * @param {AbortSignal} signal
 */
async function loadGroup(counters, grid, signal) {
  const fields = counters.map(({ key }) => `args.${key}`);
  const [from, to] = [typedTime(grid.from), typedTime(grid.to)];
  const ask = (/** @type {string} */ time, /** @type {import("./api.js").Parameters} */ rest) =>
    query({ counters: true, also: `${counters[0].test} and ${time}`, ...rest }, signal);
  const listed = { fields: `start,${fields}`, limit: 1 };

  const before = await ask(`start < ${from}`, { ...listed, sort: "-start" });
  const after = await ask(`start >= ${to}`, { ...listed, sort: "start" });
  const within = await ask(`start >= ${from} and start < ${to}`, {
    bucket: typedTime(Math.ceil((grid.to - grid.from) / grid.columns)),
    agg: fields.map((field) => `mean:${field}`).join(),
    limit: MOST_POINTS,
  });

  counters.forEach((counter, place) => {
    counter.points = [];
    for (const row of [...before.rows, ...within.rows, ...after.rows]) {
      const value = fields[place] in row ? row[fields[place]] : row[`mean_${fields[place]}`];
      if (typeof value === "number") counter.points.push([nanosecondsOf(row.start), value]);
    }
  });
}

/**
 * @param {Counter[]} counters
 * @param {import("./strip.js").Grid} grid
 * @param {AbortSignal} signal
 */
export async function loadCounters(counters, grid, signal) {
  for (const group of grouped(counters, ({ test }) => test).values())
    await loadGroup(group, grid, signal);
}

/**
 * The sample that holds at a time.
 * @param {Counter} counter
 * @param {number} now
 */
export function sampleAt({ points }, now) {
  return points.filter(([start]) => start <= now).pop();
}

/** @param {Counter["points"]} points */
function scaleOf(points) {
  const values = points.map(([, value]) => value);
  return [Math.min(0, ...values), Math.max(0, ...values)];
}

/** @param {Counter} counter */
export function describeScale({ points }) {
  return points.length ? [...new Set(scaleOf(points).map(real))].join(" to ") : "";
}

/**
 * A value holds until the next sample or the end of the run, so the line is a staircase.
 * @param {CanvasRenderingContext2D} context
 * @param {import("./axis.js").Axis} axis
 * @param {Counter} counter
 * @param {number} top
 * @param {number} height
 */
export function drawCounter(context, axis, { name, key, points }, top, height) {
  const [least, most] = scaleOf(points);
  const yOf = (/** @type {number} */ value) =>
    top + height - 2 - ((value - least) / (most - least || 1)) * (height - 6);
  const line = new Path2D();
  if (!points.length) return;

  points.forEach(([start, value], place) => {
    const next = points[place + 1];
    line.lineTo(axis.x(start), yOf(value));
    line.lineTo(axis.x(next ? next[0] : extent.to), yOf(value));
  });
  context.strokeStyle = context.fillStyle = colourOf(key === "value" ? name : key);
  context.lineWidth = 1.5;
  context.stroke(line);

  line.lineTo(axis.x(extent.to), yOf(0));
  line.lineTo(axis.x(points[0][0]), yOf(0));
  context.globalAlpha = 0.3;
  context.fill(line);
  context.globalAlpha = 1;
}
