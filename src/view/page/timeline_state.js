// The timeline's part of the view, and how the URL holds it.

import { SWITCH, TEXT, wholeNumber } from "./panel_state.js";
import { numbersOf, tracksTest } from "./track_sets.js";

/**
 * @typedef {{host: string | null, pid: number | null, tid: number | null}} Thread
 * @typedef {Thread & {run_dir: string, process: string | null, rank: number | null,
 *                     count: number, sum_dur: number | null}} Track
 * @typedef {[string | null, number | null, string, string | null]} Label  process, tid, kind, text
 * @typedef {[string | null, string, "work" | "launch" | "annotation", string]} GpuCategory
 *     process, cat, its part, and the field that ties work to its launch
 *
 * @typedef {object} Run
 * @property {number} end
 * @property {boolean} startsEarly  some record is before the origin
 * @property {number} interval  of aggregated rows
 * @property {number} files
 * @property {number} events
 * @property {number} counters
 * @property {number} threads
 * @property {number} version  of the list of tracks
 * @property {number} fingerprint  changes with any change of the run
 * @property {number} firstInventedId  an import numbers the processes and threads that are labels
 * @property {number} inventedIds
 * @property {[string, string][]} problems
 * @property {number} problemCount
 * @property {number} transientProblems  those that a running job has as a matter of course
 * @property {string[]} fields
 * @property {Record<string, string>[]} keys
 * @property {string[][]} flags
 * @property {string[]} paths
 * @property {Label[]} labels
 * @property {GpuCategory[]} gpuCategories
 * @property {Track[]} tracks
 *
 * @typedef {{track: number, start: number, length: number, name: string}} Choice
 *
 * Rows are named by their keys: see Node in tree.js.
 * @typedef {object} TimelineView
 * @property {Choice | null} event
 * @property {number} top  the first track on the screen
 * @property {string | null} region  the tracks that are marked, as track_sets.js spells them
 * @property {string} search
 * @property {string} fold  "rank" or "host" if all of those are folded
 * @property {string[]} toggled  folded or unfolded against that, and against their own wish
 * @property {string[]} pin
 * @property {string[]} hide
 * @property {string[]} moved  each is two keys: the first was moved to the place of the second
 * @property {boolean} empty  tracks with no events in the window are shown
 * @property {number} gutter  its width, or 0 to suit the labels
 */

/**
 * @param {string} text
 * @param {Run} run
 */
function parseChoice(text, run) {
  const found = /^(\d+)_(-?\d+)_(-?\d+)_(.*)$/s.exec(text);
  if (!found || !run.tracks[Number(found[1])]) return null;

  const [track, start, length] = found.slice(1, 4).map(Number);
  return { track, start, length, name: found[4] };
}

const KEYS = {
  initial: [],
  read: (text = "") => [...new Set(text.match(/[a-z\d-]+/g))],
  write: (/** @type {string[]} */ keys) => keys.join("_"),
};

/** @type {import("./state.js").Members<TimelineView>} */
export const TIMELINE_MEMBERS = {
  event: {
    initial: null,
    read: parseChoice,
    write: ({ track, start, length, name }) => [track, start, length, name].join("_"),
  },
  top: wholeNumber(0),
  region: {
    initial: null,
    read: (text, run) => (numbersOf(text, run.tracks.length).length ? text : null),
    write: String,
  },
  search: TEXT,
  fold: TEXT,
  toggled: KEYS,
  pin: KEYS,
  hide: KEYS,
  moved: { ...KEYS, read: (text) => text.match(/\w\d+-\w\d+/g) || [] },
  empty: SWITCH,
  gutter: wholeNumber(0),
};

/**
 * A --where expression for the marked tracks, or "" for all.
 * @param {TimelineView} view
 * @param {Run} run
 */
export function regionTest({ region }, run) {
  return region ? tracksTest(run.tracks, numbersOf(region, run.tracks.length)) : "";
}
