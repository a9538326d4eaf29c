// Going from one epoch or step to another.

import { findPeriod } from "./markers.js";
import { goTo } from "./place.js";
import { Queue } from "./queue.js";
import { extent, view } from "./state.js";

/** @typedef {import("./markers.js").Kind} Kind */

/** On each side, as a share of the period. */
const MARGIN = 0.05;

const moves = new Queue();
/** The period that was last gone to, and the window that shows it. */
let visited = { kind: "", start: 0, length: 0, wasSlowest: false, window: "" };

/**
 * @param {Kind} kind
 * @param {import("./markers.js").Period & {track?: number}} period
 */
export function visitPeriod(kind, { start, length, track }, wasSlowest = false) {
  const from = Math.max(start - length * MARGIN, extent.from);
  const to = Math.min(start + length * (1 + MARGIN), extent.to);

  goTo({ window: { from, to }, track: wasSlowest ? track : undefined });
  visited = { kind, start, length, wasSlowest, window: JSON.stringify(view.window) };
}

/**
 * The slowest is of any rank. Asked again, it is the next slowest of that rank.
 * @param {Kind} kind
 * @param {"next" | "previous" | "slowest"} go
 */
export function goToPeriod(kind, go) {
  moves.add(async (signal) => {
    const isThere = visited.kind === kind && visited.window === JSON.stringify(view.window);
    const goesOn = go === "slowest" && isThere && visited.wasSlowest;
    const time = isThere ? visited.start : view.window.from - Number(go === "next");
    const period = await findPeriod(
      kind,
      goesOn ? "shorter" : go,
      goesOn ? visited.length : time,
      signal,
    );

    if (period) visitPeriod(kind, period, go === "slowest");
  });
}
