// The timeline's part of the view, and how the URL holds it.

import { equality } from "./format.js";

/**
 * @typedef {{host: string | null, pid: number | null, tid: number | null}} Thread
 * @typedef {Thread & {count: number, rank: number | null}} Track
 * @typedef {[string, string | null, number | null, number | null, string | null]} Label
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
 * @property {[string, string][]} problems
 * @property {number} problemCount
 * @property {string[]} fields
 * @property {Record<string, string>[]} keys
 * @property {string[][]} flags
 * @property {string[]} paths
 * @property {Label[]} labels
 * @property {Track[]} tracks
 *
 * @typedef {{track: number, start: number, length: number, name: string}} Choice
 *
 * @typedef {object} TimelineView
 * @property {Choice | null} event
 * @property {number} top  the first track on the screen
 * @property {{first: number, last: number} | null} region  the tracks that are marked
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

/** @type {import("./state.js").Members<TimelineView>} */
export const TIMELINE_MEMBERS = {
  event: {
    initial: null,
    read: parseChoice,
    write: ({ track, start, length, name }) => [track, start, length, name].join("_"),
  },
  top: { initial: 0, read: (text) => Number(text) || 0, write: String },
  region: {
    initial: null,
    read: (text, run) => {
      const [first, last] = text.split("_").map(Number);
      return run.tracks[first] && run.tracks[last] ? { first, last } : null;
    },
    write: ({ first, last }) => `${first}_${last}`,
  },
};

/**
 * A --where expression for the marked tracks, or "" for all.
 * @param {TimelineView} view
 * @param {Run} run
 */
export function regionTest({ region }, run) {
  const marked = region ? run.tracks.slice(region.first, region.last + 1) : [];
  const tests = marked.map(({ host, pid, tid }) =>
    [equality("host", host), equality("pid", pid), equality("tid", tid)].join(" and "),
  );
  return tests.join(" or ");
}
