// The events around one: its ancestors, its first child, and the next or the previous of a kind.

import { query } from "./api.js";
import { allOf, among, equality, nanosecondsOf } from "./format.js";
import { linksOf } from "./links.js";
import { drawnTest } from "./pictures.js";
import { run } from "./state.js";
import { LEAST_CUT_NAME, isSameName } from "./strip.js";
import { EVENT_FIELDS, THREAD_FIELDS, choiceOf, gpu, likeTest } from "./threads.js";

/**
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./timeline_state.js").Choice} Choice
 */

export const NESTING_FIELDS = `${EVENT_FIELDS},depth,parent,self`;

const MOST_SIMULTANEOUS = 20000;
const MOST_COVERING = 2000;
/** From GPU work to the autograd thread, and from there to the main thread. */
const MOST_THREADS_IN_STACK = 3;

/**
 * @param {Row} row
 * @param {Choice} event
 */
export function isEvent(row, event) {
  const other = choiceOf(row);
  return (
    other?.track === event.track &&
    other.start === event.start &&
    Math.max(other.length, 0) === Math.max(event.length, 0) &&
    isSameName(event.name, other.name)
  );
}

/**
 * Selects an event, with any of its name that start with it on its thread. The aggregated rows of
 * a bucket all start together, and may be thousands. A name that the picture may have cut short or
 * respelt is not tested.
 * @param {Choice} event
 */
export function eventTest({ track, start, name }) {
  const isExact = !!name && name.length < LEAST_CUT_NAME && !/[\p{Cc}\ufffd]/u.test(name);
  const nameTest = isExact && equality("name", name);
  return allOf(likeTest(run.tracks[track]), `start == ${start}ns`, nameTest);
}

/**
 * @param {Choice} event
 * @param {string} fields
 * @param {AbortSignal} signal
 */
export async function rowOf(event, fields, signal) {
  const { rows } = await query({ also: eventTest(event), fields, limit: MOST_COVERING }, signal);
  return rows.find((row) => isEvent(row, event));
}

/**
 * The calls that run on a thread at a time, outermost first.
 * @param {Row} thread
 * @param {number} time
 * @param {AbortSignal} signal
 */
export async function covering(thread, time, signal) {
  const also = allOf(likeTest(thread), "kind == call");
  const during = `${time}ns..${time + 1}ns`;
  const parameters = { also, during, fields: NESTING_FIELDS, sort: "depth,start" };
  return time < 0 ? [] : (await query({ ...parameters, limit: MOST_COVERING }, signal)).rows;
}

/**
 * Where the parent of an event starts, on whichever thread that is.
 * @param {Row} row
 * @param {AbortSignal} signal
 */
async function parentPlace(row, signal) {
  const event = choiceOf(row);
  const fields = `${EVENT_FIELDS},parent.start,parent.pid,parent.tid`;
  const found = event && (await rowOf(event, fields, signal));
  if (!found || found["parent.start"] === null) return null;
  return {
    ...row,
    start: found["parent.start"],
    pid: found["parent.pid"],
    tid: found["parent.tid"],
  };
}

/**
 * Outermost first. Those that the server's own selection leaves out end the list.
 * @param {Row} row  with NESTING_FIELDS
 * @param {AbortSignal} signal
 */
export async function ancestorsOf(row, signal) {
  const stack = [row];

  for (let threads = 0; stack[0].depth > 0 && threads < MOST_THREADS_IN_STACK; threads++) {
    const isHere = !threads && !gpu.work.has(row.cat);
    const place = isHere ? row : await parentPlace(stack[0], signal);
    const candidates = place ? await covering(place, nanosecondsOf(place.start), signal) : [];

    for (const outer of candidates.reverse()) {
      if (outer.depth === stack[0].depth - 1 && outer.name === stack[0].parent)
        stack.unshift(outer);
    }
  }
  return stack.slice(0, -1);
}

/**
 * Some events in order of time and then of tracks, or in the opposite order.
 * @param {string} test
 * @param {1 | -1} way
 * @param {number} limit
 * @param {AbortSignal} signal
 */
async function inOrder(test, way, limit, signal) {
  const order = `start,${THREAD_FIELDS},name`;
  const parameters = {
    fields: EVENT_FIELDS,
    sort: way > 0 ? order : order.replace(/\w+/g, "-$&"),
    limit,
  };
  return (await query({ where: drawnTest(), also: test, ...parameters }, signal)).rows;
}

/**
 * Those that start at one time.
 * @param {string} test
 * @param {number} time
 * @param {1 | -1} way
 * @param {AbortSignal} signal
 */
export function simultaneous(test, time, way, signal) {
  return inOrder(allOf(test, `start == ${time}ns`), way, MOST_SIMULTANEOUS, signal);
}

/**
 * The event after another among some, or before it.
 * @param {string} test
 * @param {Choice | null} event  null for the first from a time on, or the last before it
 * @param {number} time  at which that starts
 * @param {1 | -1} way
 * @param {AbortSignal} signal
 * @returns {Promise<Row | undefined>}
 */
export async function adjacent(test, event, time, way, signal) {
  const ties = event || way > 0 ? await simultaneous(test, time, way, signal) : [];
  const place = ties.map((row) => !!event && isEvent(row, event)).lastIndexOf(true);
  const beyond = allOf(test, `start ${way > 0 ? ">" : "<"} ${time}ns`);
  return ties[place + 1] || (await inOrder(beyond, way, 1, signal))[0];
}

/**
 * On its own thread; or the work that it launched; or on the thread for which it waits.
 * @param {Row} row
 * @param {Choice} event
 * @param {AbortSignal} signal
 */
async function childOf(row, event, signal) {
  if (gpu.launches.has(row.cat))
    return (await linksOf(event, signal))?.find(({ kind }) => kind === "launch")?.to.event || null;
  if (row.depth === null) return null;

  const inside = `start < ${event.start + event.length}ns and depth == ${row.depth + 1}`;
  const threads = [THREAD_FIELDS, ...(row.self < row.dur ? ["run_dir,rank,host,pid"] : [])];

  for (const fields of threads) {
    const test = allOf(likeTest(row, fields), inside, equality("parent", row.name));
    const child = await adjacent(test, null, event.start, 1, signal);
    if (child) return choiceOf(child);
  }
  return null;
}

/**
 * Where an arrow key leads. Neighbours are on the same thread, at the same level.
 * @param {Choice} event
 * @param {string} key
 * @param {AbortSignal} signal
 */
export async function relativeOf(event, key, signal) {
  const row = await rowOf(event, NESTING_FIELDS, signal);
  if (!row) return null;
  if (key === "ArrowDown") return childOf(row, event, signal);

  const field = row.depth === null ? "name" : "depth";
  const level = gpu.work.has(row.cat) ? among("cat", gpu.work) : equality(field, row[field]);
  const way = key === "ArrowRight" ? 1 : -1;
  const found =
    key === "ArrowUp"
      ? (await ancestorsOf(row, signal)).pop()
      : await adjacent(allOf(likeTest(row), level), event, event.start, way, signal);
  return found ? choiceOf(found) : null;
}
