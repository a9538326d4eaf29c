// Takes in the server's description of the run, and tells of it in the top bar.

import { query } from "./api.js";
import { find, make } from "./dom.js";
import { count, counted, nanosecondsOf, shown, time } from "./format.js";
import { listMainNames } from "./opening.js";
import { RUN_FLAGS } from "./shell.js";
import { extent, run, setRun, view } from "./state.js";
import { assignColours } from "./theme.js";
import { learnThreads } from "./threads.js";

const STILL_EMPTY =
  "No events yet. DFTracer writes only when its buffer is full, 16 MiB by default; " +
  "run the job with DFTRACER_WRITE_BUFFER_SIZE=4096 to see them sooner.";
const REWRITTEN = "A trace was removed or rewritten. The page shows the run as it is now.";

let wasRewritten = false;

/**
 * By pid and tid alone, since a host's name and a rank may be declared late.
 * @param {import("./state.js").Run} described
 */
function threadTotals({ tracks }) {
  /** @type {Map<string, {events: number, spent: number}>} */
  const totals = new Map();

  for (const track of tracks) {
    const key = `${track.pid} ${track.tid}`;
    const { events, spent } = totals.get(key) || { events: 0, spent: 0 };
    const own = nanosecondsOf(track.sum_dur || 0);
    totals.set(key, { events: events + track.count, spent: spent + own });
  }
  return totals;
}

/**
 * A job that is run again into the same files may soon have more events than before, but not on
 * the same threads. A selection such as depth == 0 can lose events as a run grows, so it tells
 * nothing, and nor does a list of tracks that is cut short.
 * @param {import("./state.js").Run} before
 * @param {import("./state.js").Run} after
 */
function hasLostEvents(before, after) {
  if (after.files < before.files || after.events < before.events) return true;
  if (selects(after) || after.threads > after.tracks.length) return false;

  const totals = threadTotals(after);

  return [...threadTotals(before)].some(([key, old]) => {
    const { events, spent } = totals.get(key) || { events: 0, spent: 0 };
    return events < old.events || (events === old.events && spent !== old.spent);
  });
}

/**
 * Whether the server has a selection of its own.
 * @param {import("./state.js").Run} described
 */
function selects({ flags }) {
  return flags.some(([flag]) => !RUN_FLAGS.includes(`--${flag}`));
}

/**
 * The events and the ranks. Past the limit on tracks, those no longer tell.
 * @param {import("./state.js").Run} described
 * @param {AbortSignal} signal
 */
async function totalsOf({ threads, tracks }, signal) {
  if (threads > tracks.length) {
    return (await query({ agg: "events=count,ranks=distinct(rank)", limit: 1 }, signal)).rows[0];
  }
  return {
    events: tracks.reduce((sum, track) => sum + track.count, 0),
    ranks: new Set(tracks.map((track) => track.rank).filter((rank) => rank !== null)).size,
  };
}

/** @param {import("./api.js").Row} totals */
function describeRun({ events, ranks }) {
  const names = run.paths.map((path) => shown(path.split("/").pop() || path));
  const title =
    names.length > 2 ? `${names[0]} and ${count(names.length - 1)} more` : names.join(", ");
  const isCut = run.threads > run.tracks.length;

  document.title = `${title} \u2013 pfw-view`;
  find("#title").textContent = title;
  find("#about").title = [...run.paths, ...run.flags.map((flag) => `--${flag.join(" ")}`)].join(
    "\n",
  );
  find("#facts").textContent = [
    counted(events, "event"),
    run.counters && counted(run.counters, "counter sample"),
    time(extent.to - extent.from),
    ranks && counted(ranks, "rank"),
    counted(run.threads, "thread") +
      (isCut ? ` (the first ${count(run.tracks.length)} are shown)` : ""),
    ...run.flags
      .filter(([flag]) => flag !== "index-dir")
      .map((flag) => shown(`--${flag.join(" ")}`)),
  ]
    .filter(Boolean)
    .join(" \u00b7 ");
}

/** A trace that is being written is empty at first, and often ends inside a line. */
export function showProblems() {
  find("#problems").hidden = run.problemCount === (view.live ? run.transientProblems : 0);
  find("#problems summary").textContent = `The run has ${counted(run.problemCount, "problem")}`;
  find("#problems ul").replaceChildren(
    ...run.problems.map(([path, cause]) => make("li", "", shown(`${path}: ${cause}`))),
  );
}

/**
 * @param {import("./state.js").Run} described
 * @param {AbortSignal} signal
 */
async function noteOn({ events, counters, startsEarly }, signal) {
  if (!startsEarly) return events + counters ? "" : STILL_EMPTY;

  const where = "start < 0";
  const [{ count: early }] = (await query({ where, agg: "count", limit: 1 }, signal)).rows;
  const start = `Not on the timeline: ${counted(early, "event")}`;

  if (!early) return "";
  if (view.live) return `${start} from before the origin. Reload the page to move that.`;
  return (
    `${start} from another clock, before the run's origin. ` +
    `The tables count them, and the filter \u201c${where}\u201d lists them.`
  );
}

/**
 * The time that the server's own selection covers. It ends just after the last instant.
 * @param {import("./state.js").Run} described
 * @param {AbortSignal} signal
 */
async function extentOf(described, signal) {
  const whole = { from: 0, to: described.end + 1 + described.interval };
  if (!selects(described)) return whole;

  const [row] = (await query({ agg: "min:start,max:start,max:dur", limit: 1 }, signal)).rows;
  if (!row || row.min_start === null) return whole;

  const end = nanosecondsOf(row.max_start + Math.max(row.max_dur, 0)) + 1 + described.interval;
  return { from: Math.max(nanosecondsOf(row.min_start), 0), to: Math.min(end, whole.to) };
}

/**
 * @param {import("./state.js").Run} described
 * @param {AbortSignal} signal
 */
export async function takeRun(described, signal) {
  const before = run;
  const wasEmpty = before && !before.events;

  if (before && hasLostEvents(before, described)) wasRewritten = true;

  const [whole, totals, note, names] = await Promise.all([
    extentOf(described, signal),
    totalsOf(described, signal),
    noteOn(described, signal),
    wasEmpty ? listMainNames(signal) : [],
  ]);

  setRun(described, whole);
  learnThreads();
  describeRun(totals);
  if (before) showProblems();
  assignColours(names);

  const notes = [wasRewritten && REWRITTEN, note].filter(Boolean).join(" ");
  Object.assign(find("#early"), { textContent: notes, hidden: !notes });
}
