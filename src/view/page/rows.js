// The rows of the timeline, from top to bottom: headings, threads and counters.

import { counted, shown } from "./format.js";
import { run } from "./state.js";

/**
 * @typedef {import("./state.js").Thread} Thread
 * @typedef {import("./state.js").Track} Track
 * @typedef {import("./counters.js").Counter} Counter
 *
 * @typedef {object} Row
 * @property {string} label
 * @property {string} note
 * @property {string} [group]  of a heading: what a click folds
 * @property {number} [track]  of a thread
 * @property {Counter} [counter]
 * @property {number} top
 * @property {number} height
 */

export const LEVEL_HEIGHT = 15;
export const ROW_PADDING = 2;

const HEADING_HEIGHT = 19;
const COUNTER_HEIGHT = 34;
const LEAST_LEVELS = 2;

/** @type {Row[]} */
export let rows = [];

/**
 * The groups that are folded.
 * @type {Set<string>}
 */
export const folded = new Set();

/**
 * The most levels that each track has needed, so that rows do not jump about.
 * @type {number[]}
 */
export const levels = [];

/** @type {Map<string, number>} */
const numbers = new Map();
/** @type {Map<string, string>} */
const labels = new Map();

/** @param {Partial<Thread>} thread */
function keyOf({ host, pid, tid }) {
  return JSON.stringify([host, pid, tid]);
}

/** @param {Partial<Thread>} thread */
export function trackOf(thread) {
  return numbers.get(keyOf(thread));
}

export function learnTracks() {
  run.tracks.forEach((track, number) => numbers.set(keyOf(track), number));
  for (const [kind, host, pid, tid, label] of run.labels) {
    const key = kind + keyOf({ host, pid, tid: kind === "thread" ? tid : null });
    if (label && !/^(Rank )?\d+$/.test(label)) labels.set(key, shown(label));
  }
}

/** @param {Track} track */
export function groupOf(track) {
  return JSON.stringify([track.host, track.rank]);
}

/**
 * @param {Track} track
 * @returns {Row}
 */
function headingOf(track) {
  const host = track.host === null ? "" : shown(track.host);
  const row = { group: groupOf(track), top: 0, height: HEADING_HEIGHT };

  if (track.rank === null) return { ...row, label: host || "unknown host", note: "" };
  return { ...row, label: `rank ${track.rank}`, note: host };
}

/**
 * @param {number} number
 * @returns {Row}
 */
function threadRow(number) {
  const track = run.tracks[number];
  const isAlone = [run.tracks[number - 1], run.tracks[number + 1]].every(
    (other) => !other || other.pid !== track.pid || other.host !== track.host,
  );
  const process = labels.get(`process${keyOf({ ...track, tid: null })}`) || "process";
  const thread = labels.get(`thread${keyOf(track)}`) || (isAlone ? "" : `thread ${track.tid}`);

  return {
    label: track.pid === null ? process : `${process} ${track.pid}`,
    note: thread || counted(track.count, "event"),
    track: number,
    top: 0,
    height: 0,
  };
}

/**
 * @param {number[]} tracks  those to show, in order
 * @param {Counter[]} counters
 */
export function listRows(tracks, counters) {
  let group = "";
  rows = [];

  for (const number of tracks) {
    const track = run.tracks[number];
    if (group !== groupOf(track)) rows.push(headingOf(track));
    group = groupOf(track);
    if (!folded.has(group)) rows.push(threadRow(number));
  }
  for (const counter of counters) {
    const heading = { label: shown(counter.name), note: `counter on ${counter.place}`, top: 0 };
    if (group !== counter.group)
      rows.push({ ...heading, group: counter.group, height: HEADING_HEIGHT });
    group = counter.group;
    if (folded.has(group)) continue;
    rows.push({ label: shown(counter.key), note: "", counter, top: 0, height: COUNTER_HEIGHT });
  }
}

/** Gives each row its place, and returns the height of them all. */
export function placeRows() {
  let top = 0;
  for (const row of rows) {
    if (row.track !== undefined) {
      row.height = Math.max(levels[row.track] || 0, LEAST_LEVELS) * LEVEL_HEIGHT + 2 * ROW_PADDING;
    }
    row.top = top;
    top += row.height;
  }
  return top;
}

/**
 * The rows that reach into a band.
 * @param {number} top
 * @param {number} bottom
 */
export function rowsBetween(top, bottom) {
  let first = 0;
  for (let end = rows.length; first < end; ) {
    const middle = (first + end) >> 1;
    if (rows[middle].top + rows[middle].height > top) end = middle;
    else first = middle + 1;
  }

  let end = first;
  while (end < rows.length && rows[end].top <= bottom) end++;
  return rows.slice(first, end);
}
