// The timeline: loads and draws the rows that are on the screen, and only those.

import { Latest, callTwice, query } from "./api.js";
import { Axis, GUTTER, drawRuler, writeFitted } from "./axis.js";
import { describeScale, drawCounter, listCounters, loadCounters } from "./counters.js";
import { find, freshContext, oncePerFrame } from "./dom.js";
import {
  LEVEL_HEIGHT,
  ROW_PADDING,
  folded,
  groupOf,
  levels,
  listRows,
  placeRows,
  rows,
  rowsBetween,
  trackOf,
} from "./rows.js";
import { change, extent, run, view, watch } from "./state.js";
import { Strip } from "./strip.js";
import { FONT, theme } from "./theme.js";

/**
 * @typedef {import("./rows.js").Row} Row
 * @typedef {{blurred: boolean, names: string[], strips: import("./strip.js").SentStrip[]}} Picture
 */

const COLUMN_PIXELS = 2;
const MOST_COLUMNS = 2048;
const MOST_TRACKS = 128;
const MOST_LISTED_TRACKS = 100000;
/** What is loaded beyond each edge, as a share of the screen, so that a move shows no gap. */
const MARGIN = 0.2;
/** While the view moves, a picture that is on its way is awaited this long. */
const PATIENCE_MS = 200;

const scroller = find("#scroller");
const pictureLoader = new Latest();
const trackLoader = new Latest();

/** @type {Map<number, Strip>} */
export const strips = new Map();

/** @type {number[]} */
let shownTracks = [];
/** @type {import("./counters.js").Counter[]} */
let counters = [];
let asked = "";
let awaitedSince = 0;

/**
 * Columns are cut at the same times wherever the window is, so density does not shimmer in a pan.
 * @param {Axis} axis
 */
function gridFor(axis) {
  const length = axis.to - axis.from;
  const step = Math.ceil(Math.max(axis.perPixel * COLUMN_PIXELS, (1.5 * length) / MOST_COLUMNS));
  const first = Math.floor(Math.max(axis.from - MARGIN * length, 0) / step);
  const end = Math.ceil(Math.min(axis.to + MARGIN * length, extent.to) / step);
  return { from: first * step, to: end * step, columns: end - first };
}

/**
 * Changes the rows, and keeps the first one on the screen in its place.
 * @param {() => void} work
 */
function keepingPlace(work) {
  const [anchor] = rowsBetween(scroller.scrollTop, scroller.scrollTop);
  const offset = anchor ? scroller.scrollTop - anchor.top : 0;

  work();
  find("#extent").style.height = `${placeRows()}px`;
  if (rows.includes(anchor)) scroller.scrollTop = anchor.top + offset;
}

/** @param {string} text */
function showNotice(text) {
  Object.assign(find("#notice"), { textContent: text, hidden: !text });
}

/**
 * @param {Picture} picture
 * @param {import("./strip.js").Grid} grid
 */
function takePicture(picture, grid) {
  strips.clear();
  keepingPlace(() => {
    for (const sent of picture.strips) {
      const strip = new Strip(sent, picture.names, grid);
      strips.set(sent.track, strip);
      levels[sent.track] = Math.max(levels[sent.track] || 0, strip.levels);
    }
  });
  showNotice(picture.names.length ? "" : "These tracks have no events in this window.");
  awaitedSince = 0;
  drawTimeline();
}

function loadPicture() {
  const margin = scroller.clientHeight * MARGIN;
  const near = rowsBetween(
    scroller.scrollTop - margin,
    scroller.scrollTop + scroller.clientHeight + margin,
  );
  const tracks = near.flatMap(({ track }) => (track === undefined ? [] : [track]));
  const charts = near.flatMap(({ counter }) => counter || []);
  const grid = gridFor(new Axis(view.window));
  const parameters = {
    ...grid,
    where: view.where,
    version: run.version,
    tracks: tracks.slice(0, MOST_TRACKS).join(),
  };
  const wanted = JSON.stringify([parameters, charts.map(({ group, key }) => group + key)]);

  if (wanted === asked) return;
  if (awaitedSince && performance.now() - awaitedSince < PATIENCE_MS) {
    drawTimeline();
    return;
  }
  asked = wanted;
  awaitedSince = performance.now();
  pictureLoader.start(async (signal) => {
    const take = (/** @type {Picture} */ picture) => takePicture(picture, grid);
    await Promise.all([
      tracks.length && callTwice("timeline", parameters, signal, take),
      charts.length && loadCounters(charts, grid, signal).then(drawTimeline),
    ]);
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {Row} row
 */
function drawChoice(context, axis, row) {
  const strip = row.track === undefined ? undefined : strips.get(row.track);
  const { event } = view;
  if (!event || !strip || event.track !== row.track) return;

  const box = strip.boxes.find(
    ({ start, name, length, calls }) =>
      start === event.start &&
      name === event.name &&
      (calls || length === Math.max(event.length, 0)),
  );
  const top = row.top + ROW_PADDING + (box ? box.level * LEVEL_HEIGHT : 0);
  const left = axis.x(event.start);
  const width = axis.x(event.start + (box || event).length) - left;

  context.lineWidth = 2;
  context.strokeStyle = theme.text;
  context.strokeRect(
    left - 1,
    top - 1,
    Math.max(width, 1) + 1,
    (box ? 1 : strip.levels) * LEVEL_HEIGHT + 1,
  );
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {Row} row
 */
function drawContents(context, axis, row) {
  const strip = row.track === undefined ? undefined : strips.get(row.track);
  if (strip) strip.draw(context, axis, row.top + ROW_PADDING);
  if (row.counter) drawCounter(context, axis, row.counter, row.top, row.height);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {Row} row
 */
function drawHeading(context, axis, row) {
  const middle = row.top + row.height / 2;

  context.fillStyle = theme.panel;
  context.fillRect(0, row.top, axis.right, row.height);
  context.font = `600 ${FONT}`;
  context.fillStyle = theme.text;
  context.fillText(row.label, 24, middle);

  const { width } = context.measureText(row.label);
  context.font = FONT;
  context.fillStyle = theme.faint;
  context.fillText(folded.has(row.group || "") ? "\u25b8" : "\u25be", 12, middle);
  context.fillText(row.note, 34 + width, middle);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {Row} row
 */
function drawLabel(context, axis, row) {
  context.fillStyle = theme.page;
  context.fillRect(0, row.top, GUTTER, row.height);
  context.fillStyle = theme.text;
  writeFitted(context, row.label, 24, row.top + 11, GUTTER - 30);
  context.fillStyle = theme.faint;
  writeFitted(
    context,
    row.counter ? describeScale(row.counter) : row.note,
    24,
    row.top + 24,
    GUTTER - 30,
  );
  context.fillStyle = theme.line;
  context.fillRect(0, row.top + row.height - 0.5, axis.right, 0.5);
}

export const drawTimeline = oncePerFrame(() => {
  const axis = new Axis(view.window);
  const [top, height] = [Math.round(scroller.scrollTop), scroller.clientHeight];
  const context = freshContext(find("#timeline"), axis.right, height);
  const visible = rowsBetween(top, top + height);

  context.fillStyle = theme.grid;
  for (const tick of axis.ticks().times) context.fillRect(Math.round(axis.x(tick)), 0, 1, height);

  context.font = FONT;
  context.translate(0, -top);
  for (const row of visible) drawContents(context, axis, row);
  for (const row of visible) drawChoice(context, axis, row);
  for (const row of visible) (row.group ? drawHeading : drawLabel)(context, axis, row);

  if (view.range) {
    const left = Math.max(axis.x(view.range.from), GUTTER);
    context.fillStyle = theme.tint;
    context.fillRect(left, top, Math.max(axis.x(view.range.to) - left, 0), height);
  }
  drawRuler();
  loadPicture();
});

function relist() {
  listRows(shownTracks, counters);
  find("#extent").style.height = `${placeRows()}px`;
  drawTimeline();
}

/** @param {string} group */
export function toggleGroup(group) {
  if (!folded.delete(group)) folded.add(group);
  relist();
}

/**
 * Scrolls to a track, unless all of it is on the screen already.
 * @param {number} track
 */
export function revealTrack(track) {
  if (folded.delete(groupOf(run.tracks[track]))) relist();

  const place = rows.findIndex((row) => row.track === track);
  const [row, above] = [rows[place], rows[place - 1]];
  if (!row) return;

  const isAbove = row.top < scroller.scrollTop;
  if (isAbove || row.top + row.height > scroller.scrollTop + scroller.clientHeight) {
    scroller.scrollTop = (above.group ? above : row).top;
  }
}

/**
 * Tracks in which nothing passes the filter are left out.
 * @param {AbortSignal} signal
 */
async function loadTracks(signal) {
  const parameters = { where: view.where, "group-by": "host,pid,tid", agg: "count" };
  const passing = view.where
    ? (await query({ ...parameters, limit: MOST_LISTED_TRACKS }, signal)).rows
    : run.tracks;
  const numbers = passing.map((row) => trackOf(row));

  shownTracks = numbers.flatMap((number) => (number === undefined ? [] : [number]));
  shownTracks.sort((a, b) => a - b);
  levels.length = 0;
  asked = "";
  relist();
  showNotice(
    rows.length ? "" : view.where ? "Nothing matches the filter." : "There are no events.",
  );
}

function noteScroll() {
  const top = scroller.scrollTop;
  const first = rowsBetween(top, top + 100).find(({ track }) => track !== undefined);
  change({ top: (top && first && first.track) || 0 });
  drawTimeline();
}

/** @param {AbortSignal} signal */
export async function startTimeline(signal) {
  const { top } = view;

  counters = await listCounters(signal);
  for (const { group } of counters) {
    if (group !== counters[0].group) folded.add(group);
  }
  await loadTracks(signal);
  scroller.scrollTop = top ? (rows.find(({ track }) => track === top) || { top: 0 }).top : 0;

  scroller.addEventListener("scroll", noteScroll);
  watch(["window", "range", "event"], drawTimeline);
  watch(["where"], () => trackLoader.start(loadTracks));
  watch(["name"], () => {
    for (const strip of strips.values()) strip.bitmap = null;
    drawTimeline();
  });
}
