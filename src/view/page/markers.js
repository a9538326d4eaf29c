// The epochs and steps of one rank, above the tracks; and the keys that go from one to another.

import { Latest, call } from "./api.js";
import { GUTTER, writeFitted } from "./axis.js";
import { time } from "./format.js";
import { gridFor } from "./pictures.js";
import { listing, rows } from "./rows.js";
import { showsTracks } from "./scroll.js";
import { run, view } from "./state.js";
import { theme } from "./theme.js";
import { processName } from "./threads.js";
import { nodeOf } from "./tree.js";

/**
 * @typedef {"epoch" | "step"} Kind
 * @typedef {{start: number, length: number, number: number}} Period
 * @typedef {import("./axis.js").Axis} Axis
 */

/** @type {Kind[]} */
const KINDS = ["epoch", "step"];
const LEAST_BOX_WIDTH = 14;
/** Lines that are closer would hide the events. */
const LEAST_LINE_SPACING = 60;

const loader = new Latest();

/** @type {Record<Kind, Period[]>} */
const periods = { epoch: [], step: [] };
/** The track whose rank is marked. */
let owner = 0;
let asked = "";
let isLoading = false;

/**
 * @param {Kind} kind
 * @param {string} go
 * @param {number} at
 * @param {AbortSignal} signal
 * @returns {Promise<(Period & {track: number}) | null>}
 */
export async function findPeriod(kind, go, at, signal) {
  const parameters = { version: run.version, track: owner, kind, go, at: Math.max(at, -1) };
  const [track, start, length, number] = await call("period", parameters, signal);
  if (!length) return null;

  owner = track;
  return { track, start, length, number };
}

/**
 * A row for each kind that the run has.
 * @param {AbortSignal} signal
 */
export async function listMarkers(signal) {
  const parameters = { version: run.version, track: 0, go: "next", at: -1 };
  const nodes = [];

  for (const [place, kind] of run.tracks.length ? KINDS.entries() : []) {
    const known = listing.markers.find(({ markers }) => markers === kind);
    const [, , length] = await call("period", { ...parameters, kind }, signal);
    if (length) nodes.push(known || { ...nodeOf(`m${place}`, `${kind}s`, ""), markers: kind });
  }
  asked = "";
  return nodes;
}

/**
 * The marked rank is that of the chosen event, and otherwise stays while it is in sight.
 * @param {import("./rows.js").Row[]} visible
 */
function chooseOwner(visible) {
  const seen = visible.filter(showsTracks);
  const [first] = seen.flatMap(({ node }) => node.tracks.slice(0, 1));
  const wanted = [view.event?.track ?? -1, owner].find((track) =>
    seen.some(({ node }) => node.tracks.includes(track)),
  );

  owner = wanted ?? first ?? 0;
}

/**
 * @param {Kind} kind
 * @param {number[]} sent
 */
function take(kind, [number, ...flat]) {
  const track = run.tracks[number];
  const note = `of ${track.rank === null ? processName(track) : `rank ${track.rank}`}`;

  periods[kind] = Array.from({ length: flat.length / 3 }, (_, at) => {
    const [start, length, place] = flat.slice(3 * at, 3 * at + 3);
    return { start, length, number: place };
  });
  for (const row of rows.slice(0, listing.markers.length))
    if (row.node.markers === kind) row.note = row.node.note = note;
}

/**
 * @param {Axis} axis
 * @param {import("./rows.js").Row[]} visible
 * @param {() => void} redraw
 */
export function loadMarkers(axis, visible, redraw) {
  if (!listing.markers.length) return;
  chooseOwner(visible);

  const parameters = { ...gridFor(axis), version: run.version, track: owner };
  if (isLoading || asked === JSON.stringify(parameters)) return;

  asked = JSON.stringify(parameters);
  isLoading = true;
  loader.start(async (signal) => {
    /** @type {Record<Kind, number[]>} */
    const sent = await call("periods", parameters, signal).finally(() => (isLoading = false));

    for (const kind of KINDS) take(kind, sent[kind]);
    redraw();
  });
}

/**
 * @param {Kind} kind
 * @param {number} now
 * @param {number} reach
 */
export function periodAt(kind, now, reach) {
  const near = (/** @type {number} */ by) =>
    periods[kind].find(({ start, length }) => start - by <= now && now < start + length + by);
  return near(0) || near(reach);
}

/**
 * Those too narrow for a label are bars, as high as they are slow.
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {Kind} kind
 * @param {number} top
 * @param {number} height
 */
export function drawMarkers(context, axis, kind, top, height) {
  const seen = periods[kind].filter(
    ({ start, length }) => start < axis.to && start + length > axis.from,
  );
  const longest = Math.max(...seen.map(({ length }) => length));
  const areBars =
    seen.length * LEAST_BOX_WIDTH > axis.width || longest / axis.perPixel < LEAST_BOX_WIDTH;

  for (const { start, length, number } of seen) {
    const left = Math.max(axis.x(start), GUTTER);
    const width = Math.min(axis.x(start + length), axis.right) - left;
    const high = (height - 3) * (areBars ? Math.max(length / longest, 0.08) : 1);
    const label = `${kind} ${number}`;

    context.fillStyle = theme.accent;
    context.globalAlpha = areBars ? 0.6 : 0.16;
    context.fillRect(
      left,
      top + height - 2 - high,
      width > 3 ? width - 1 : Math.max(width, 2),
      high,
    );
    context.globalAlpha = 1;
    context.fillStyle = theme.text;
    if (areBars) continue;

    const text = width > 130 ? `${label}   ${time(length)}` : width > 60 ? label : String(number);
    writeFitted(context, text, left + 3, top + height / 2, width - 4);
  }
}

/**
 * Where steps begin, or epochs if those are too many.
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {number} height
 */
export function drawMarkerLines(context, axis, height) {
  const starts = [periods.step, periods.epoch]
    .map((some) =>
      some.map(({ start }) => axis.x(start)).filter((x) => x >= GUTTER && x < axis.right),
    )
    .find((xs) => xs.length && xs.length * LEAST_LINE_SPACING < axis.width);

  context.fillStyle = theme.accent;
  context.globalAlpha = 0.45;
  for (const x of starts || []) context.fillRect(Math.round(x), 0, 1, height);
  context.globalAlpha = 1;
}
