// From a row of a panel to the timeline.

import { Latest, call } from "./api.js";
import { equality, nanosecondsOf } from "./format.js";
import { jump, view, windowAround } from "./state.js";
import { revealTrack, trackOf } from "./timeline_start.js";

/** @typedef {import("./api.js").Row} Row */

/** Of two clicks, the later counts. */
export const visitor = new Latest();

/**
 * The test that fields have these values.
 * @param {[string, string | number | null][]} pairs
 */
export function allEqual(pairs) {
  return pairs.map((pair) => equality(...pair)).join(" and ");
}

/** @param {Row} row */
export function goToEvent(row) {
  const track = trackOf(row);
  if (track === undefined) return;

  const event = {
    track,
    start: nanosecondsOf(row.start),
    length: nanosecondsOf(row.dur),
    name: row.name,
  };
  jump({ event, window: windowAround(event), held: view.held || view.window });
  revealTrack(track);
}

/**
 * Shows the slowest of the selected events that pass a test, and tells whether there is one.
 * @param {import("./api.js").Parameters} selected
 * @param {string} test
 * @param {AbortSignal} signal
 * @param {string[]} words  flags of pfw-query that select too
 */
export async function visitSlowest(selected, test, signal, words = []) {
  const parameters = {
    ...selected,
    words: JSON.stringify(words),
    row: test || "has(ts)",
    limit: 1,
  };
  const [row] = (await call("question", parameters, signal)).rows;

  if (row) goToEvent(row);
  return Boolean(row);
}

/** @param {Partial<import("./state.js").Thread>} thread */
export function goToThread(thread) {
  const track = trackOf(thread);
  if (track !== undefined) revealTrack(track);
}

/** @param {{host: string | null}} thread */
export function hostOf({ host }) {
  return host || "";
}
