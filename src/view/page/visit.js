// From a row of a panel to the timeline.

import { Latest, call } from "./api.js";
import { equality } from "./format.js";
import { goTo, goToEvent, trackOf } from "./timeline_start.js";

/** Of two clicks, the later counts. */
export const visitor = new Latest();

/**
 * The test that fields have these values.
 * @param {[string, string | number | null][]} pairs
 */
export function allEqual(pairs) {
  return pairs.map((pair) => equality(...pair)).join(" and ");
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
  if (track !== undefined) goTo({ track });
}
