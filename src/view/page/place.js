// Going to a place on the timeline: a window, a rank, a track or an event.

import { Axis } from "./axis.js";
import { flashLabel, flipped } from "./gutter.js";
import { stripKey, strips } from "./pictures.js";
import {
  LEVEL_HEIGHT,
  ROW_PADDING,
  fixed,
  isFolded,
  listing,
  nodes,
  rowOfTrack,
  rows,
  scroller,
} from "./rows.js";
import { keepScrolling } from "./scroll.js";
import { change, jump, run, view, windowAround } from "./state.js";
import { choiceOf } from "./threads.js";
import { drawTimeline, relist } from "./timeline.js";

/**
 * @typedef {import("./timeline_state.js").Choice} Choice
 * @typedef {import("./tree.js").Node} Node
 */

/** An event that is narrower is zoomed to, and is then this share of the window. */
const LEAST_SEEN = { pixels: 3, share: 0.1 };

/**
 * Shows a node that was hidden, empty or folded away.
 * @param {Node} node
 */
function uncover(node) {
  let { toggled, hide } = view;

  for (let /** @type {Node | undefined} */ outer = node; outer; outer = outer.parent) {
    const { key } = outer;
    if (isFolded(outer)) toggled = flipped(toggled, key);
    hide = hide.filter((other) => other !== key);
  }
  for (const track of node.tracks) listing.present?.add(track);
  change({ toggled, hide });
  relist();
}

/**
 * Scrolls to a track, with its heading if it is the first under that, unless it is all in sight.
 * Of the chosen event's track, its box is enough.
 * @param {number} track
 */
function scrollTo(track) {
  const row = rowOfTrack(track);
  if (!row || row.top < fixed.height) return;

  const { event } = view;
  const box = event?.track === track ? strips.get(stripKey(row))?.boxOf(event) : undefined;
  const top = row.top + (box ? box.level * LEVEL_HEIGHT : 0);
  const bottom = box ? top + LEVEL_HEIGHT + 2 * ROW_PADDING : top + row.height;
  const room = scroller.clientHeight - fixed.height;
  const first = scroller.scrollTop + fixed.height;
  if (top >= first && bottom <= first + room) return;

  const above = rows[rows.indexOf(row) - 1];
  const heading = above && above.node === row.node.parent ? above : row;
  scroller.scrollTop = Math.max(heading.top, box ? bottom - room : 0) - fixed.height;
}

/** @param {number} track */
function revealTrack(track, flashes = true) {
  const node = nodes.get(`t${track}`);
  if (!node) return;

  if (!rowOfTrack(track)?.isPinned) uncover(node);
  keepScrolling(() => scrollTo(track));
  drawTimeline();
  if (flashes) requestAnimationFrame(() => flashLabel(node.key));
}

/**
 * One step of the history.
 * @param {{window?: import("./state.js").Window, event?: Choice, track?: number, rank?: number,
 *          host?: string}} place
 */
export function goTo({ window, event, track = event?.track, rank, host }) {
  const isWanted = (/** @type {import("./timeline_state.js").Track} */ one) =>
    (rank === undefined || one.rank === rank) && (host === undefined || one.host === host);
  const first = (nodes.get("")?.tracks || []).find((number) => isWanted(run.tracks[number]));
  const wanted = track ?? (rank === undefined && host === undefined ? undefined : first);

  jump({ ...(window && { window, range: null, region: null }), ...(event && { event }) });
  if (wanted !== undefined) revealTrack(wanted);
}

/**
 * Chooses an event of a table and fits it, while the tables keep their window.
 * @param {import("./api.js").Row} row  with EVENT_FIELDS
 */
export function goToEvent(row) {
  const event = choiceOf(row);
  if (!event) return;

  jump({ event, window: windowAround(event), held: view.held || view.window });
  revealTrack(event.track);
}

/**
 * The nearest window in which an event can be seen.
 * @param {Choice} event
 */
function windowShowing({ start, length }) {
  const { from, to, perPixel } = new Axis(view.window);
  const isThin = length > 0 && length < LEAST_SEEN.pixels * perPixel;
  const span = isThin ? length / LEAST_SEEN.share : to - from;
  const middle = start + Math.min(Math.max(length, 0), span * 0.8) / 2;

  if (!isThin && start < to && start + Math.max(length, 0) >= from) return null;
  return { from: middle - span / 2, to: middle + span / 2 };
}

/**
 * Chooses an event, and moves no more than it takes to see it.
 * @param {Choice | null} event
 * @param {(changes: Partial<import("./state.js").View>) => void} apply  jump, if Back is to return
 */
export function stepTo(event, apply = change) {
  if (!event) return;

  const window = windowShowing(event);
  const isOther = view.event?.track !== event.track;

  apply({ event, ...(window && { window }) });
  revealTrack(event.track, isOther);
}
