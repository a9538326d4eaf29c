// The run, and the view of it, which the URL holds. Times are nanoseconds since the origin.

import { token } from "./api.js";
import { typedTime } from "./format.js";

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
 * @typedef {{from: number, to: number}} Window
 * @typedef {{track: number, start: number, length: number, name: string}} Choice
 *
 * @typedef {object} View
 * @property {Window} window
 * @property {Window | null} range  marked for the tables
 * @property {Window | null} held  the window that the tables keep while their events are visited
 * @property {string} where
 * @property {string | null} name  the one that stands out
 * @property {Choice | null} event
 * @property {number} top  the first track on the screen
 */

const LEAST_WINDOW = 100;
const URL_DELAY_MS = 150;

/** @type {Run} */
export let run;

/**
 * All that can be shown.
 * @type {Window}
 */
export let extent = { from: 0, to: LEAST_WINDOW };

/** @type {View} */
export const view = {
  window: extent,
  range: null,
  held: null,
  where: "",
  name: null,
  event: null,
  top: 0,
};

/** @type {[(keyof View)[], () => void][]} */
const watchers = [];
let urlTimer = 0;

/**
 * @param {Run} described
 * @param {Window} whole
 */
export function setRun(described, whole) {
  run = described;
  extent = { from: whole.from, to: Math.max(whole.to, whole.from + LEAST_WINDOW) };
}

/**
 * @param {(keyof View)[]} members
 * @param {() => void} action  runs when one of them has changed
 */
export function watch(members, action) {
  watchers.push([members, action]);
}

/**
 * The nearest window that is within the run, and long enough.
 * @param {Window} wanted
 */
function confined({ from, to }) {
  const length = Math.round(Math.min(Math.max(to - from, LEAST_WINDOW), extent.to - extent.from));
  const centred = Math.round((from + to - length) / 2);
  const start = Math.min(Math.max(centred, extent.from), extent.to - length);
  return { from: start, to: start + length };
}

/** @param {Window} window */
export function isWhole({ from, to }) {
  return from === extent.from && to === extent.to;
}

/** The range that the tables and the download are about, or null for the whole run. */
export function scope() {
  const window = view.held || view.window;
  return view.range || (isWhole(window) ? null : window);
}

/** The filter and the scope, as parameters. Tables are of the events that start in the scope: the
 * spans around it would outweigh them all. */
export function selection() {
  const range = scope();
  return { where: view.where, ts: range ? `${typedTime(range.from)}..${typedTime(range.to)}` : "" };
}

function viewUrl() {
  const parts = new URLSearchParams({ token });
  const { window, range, held, event } = view;

  if (!isWhole(window)) parts.set("window", `${window.from}_${window.to}`);
  if (range) parts.set("range", `${range.from}_${range.to}`);
  if (held) parts.set("held", `${held.from}_${held.to}`);
  if (view.where) parts.set("where", view.where);
  if (view.name !== null) parts.set("name", view.name);
  if (event) parts.set("event", [event.track, event.start, event.length, event.name].join("_"));
  if (view.top) parts.set("top", String(view.top));
  return `#${parts}`;
}

/** @param {string | null} text */
function parseWindow(text) {
  const [from, to] = (text || "").split("_").map(Number);
  return Number.isSafeInteger(from) && Number.isSafeInteger(to) && from < to ? { from, to } : null;
}

/** @param {string | null} text */
function parseChoice(text) {
  const found = /^(\d+)_(-?\d+)_(-?\d+)_(.*)$/s.exec(text || "");
  if (!found || !run.tracks[Number(found[1])]) return null;

  const [track, start, length] = found.slice(1, 4).map(Number);
  return { track, start, length, name: found[4] };
}

/** @returns {View} */
export function viewInUrl() {
  const parts = new URLSearchParams(location.hash.slice(1));
  return {
    window: confined(parseWindow(parts.get("window")) || extent),
    range: parseWindow(parts.get("range")),
    held: parseWindow(parts.get("held")),
    where: parts.get("where") || "",
    name: parts.get("name"),
    event: parseChoice(parts.get("event")),
    top: Number(parts.get("top")) || 0,
  };
}

/** @param {Partial<View>} changes */
export function change(changes) {
  const held = changes.window ? null : view.held;
  const next = { ...view, held, ...changes, window: confined(changes.window || view.window) };
  const members = /** @type {(keyof View)[]} */ (Object.keys(next));
  const changed = members.filter((key) => JSON.stringify(next[key]) !== JSON.stringify(view[key]));

  Object.assign(view, next);
  for (const [watched, action] of watchers) {
    if (watched.some((member) => changed.includes(member))) action();
  }

  // Browsers refuse to change the URL on every frame.
  clearTimeout(urlTimer);
  urlTimer = setTimeout(() => history.replaceState(null, "", viewUrl()), URL_DELAY_MS);
}

/** Keeps the present view for the Back button. */
export function remember() {
  history.replaceState(null, "", viewUrl());
  history.pushState(null, "", viewUrl());
}

/** @param {Partial<View>} changes */
export function jump(changes) {
  remember();
  change(changes);
  history.replaceState(null, "", viewUrl());
}

/**
 * @param {number} factor  above 1 shows more
 * @param {number} pivot  the time that stays in its place
 */
export function zoom(factor, pivot = (view.window.from + view.window.to) / 2) {
  const { from, to } = view.window;
  const scale = Math.max(factor, LEAST_WINDOW / (to - from));
  change({ window: { from: pivot - (pivot - from) * scale, to: pivot + (to - pivot) * scale } });
}

/** @param {number} nanoseconds */
export function pan(nanoseconds) {
  change({ window: { from: view.window.from + nanoseconds, to: view.window.to + nanoseconds } });
}

/**
 * A window in which an event fills the middle.
 * @param {Choice} event
 */
export function windowAround({ start, length }) {
  const margin = length > 0 ? length / 2 : Math.max(run.interval, 10e3);
  return { from: start - margin, to: start + Math.max(length, 0) + margin };
}
