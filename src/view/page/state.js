// The run, and the view of it, which the URL holds. Times are nanoseconds since the origin.

import { token } from "./api.js";
import { typedTime } from "./format.js";
import { PANEL_MEMBERS } from "./panel_state.js";
import { TIMELINE_MEMBERS, regionTest } from "./timeline_state.js";

/**
 * @typedef {import("./timeline_state.js").Run} Run
 * @typedef {import("./timeline_state.js").Thread} Thread
 * @typedef {import("./timeline_state.js").Track} Track
 * @typedef {import("./timeline_state.js").Choice} Choice
 * @typedef {{from: number, to: number}} Window
 *
 * @typedef {object} PageView
 * @property {Window} window
 * @property {Window | null} range  marked for the tables
 * @property {Window | null} held  the window that the tables keep while their events are visited
 * @property {string} where
 * @property {string | null} name  the one that stands out
 *
 * @typedef {PageView & import("./timeline_state.js").TimelineView &
 *           import("./panel_state.js").PanelView} View
 */

/**
 * How the URL holds each member of a view, under the member's name. One that has its initial
 * value is left out.
 * @template Part
 * @typedef {{[Key in keyof Part]: {
 *   initial: Part[Key],
 *   read: (text: string, run: Run) => Part[Key],
 *   write: (value: NonNullable<Part[Key]>) => string}}} Members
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

const WINDOW_MEMBER = {
  initial: null,
  read: parseWindow,
  write: (/** @type {Window} */ { from, to }) => `${from}_${to}`,
};

/** @type {Members<View>} */
const MEMBERS = {
  window: { ...WINDOW_MEMBER, initial: extent, read: (text) => parseWindow(text) || extent },
  range: WINDOW_MEMBER,
  held: WINDOW_MEMBER,
  where: { initial: "", read: String, write: String },
  name: { initial: null, read: String, write: String },
  ...TIMELINE_MEMBERS,
  ...PANEL_MEMBERS,
};

export const view = viewOf(new URLSearchParams());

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
  MEMBERS.window.initial = extent;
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
export function selection(range = scope()) {
  const ts = range ? `${typedTime(range.from)}..${typedTime(range.to)}` : "";
  return { where: view.where, region: regionTest(view, run), ts };
}

/** The same for times that are cut at the scope's edges, to which the spans around it belong. */
export function clippedSelection(range = scope()) {
  const { where, region, ts } = selection(range);
  return { where, region, during: ts };
}

function viewUrl() {
  const parts = new URLSearchParams({ token });

  for (const key of /** @type {(keyof View)[]} */ (Object.keys(MEMBERS))) {
    const { initial, write } = MEMBERS[key];
    if (JSON.stringify(view[key]) !== JSON.stringify(initial))
      parts.set(key, write(/** @type {never} */ (view[key])));
  }
  return `#${parts}`;
}

/** @param {string | null} text */
function parseWindow(text) {
  const [from, to] = (text || "").split("_").map(Number);
  return Number.isSafeInteger(from) && Number.isSafeInteger(to) && from < to ? { from, to } : null;
}

/** @param {URLSearchParams} parts */
function viewOf(parts) {
  const entries = Object.entries(MEMBERS).map(([key, { initial, read }]) => {
    const text = parts.get(key);
    return [key, text === null ? initial : read(text, run)];
  });
  return /** @type {View} */ (Object.fromEntries(entries));
}

export function viewInUrl() {
  return viewOf(new URLSearchParams(location.hash.slice(1)));
}

/** @param {Partial<View>} changes */
export function change(changes) {
  const held = changes.window ? null : view.held;
  const next = { ...view, held, ...changes, window: confined(changes.window || view.window) };
  if (next.name === null) next.cat = null;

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
