// The timeline: draws the rows that are on the screen, and keeps them in step with the view.

import { Latest, pause, query } from "./api.js";
import { drawArrows, loadArrows } from "./arrows.js";
import { Axis, GUTTER, drawRuler, fitGutter } from "./axis.js";
import { drawCounter, listCounters } from "./counters.js";
import { find, freshContext, oncePerFrame } from "./dom.js";
import { typedTime } from "./format.js";
import { forgetLabels, showLabels } from "./gutter.js";
import { drawMarkerLines, drawMarkers, listMarkers, loadMarkers } from "./markers.js";
import { searched } from "./matches.js";
import {
  firstPicture,
  forgetPictures,
  loadPictures,
  matches,
  nested,
  stripKey,
  strips,
} from "./pictures.js";
import {
  LEVEL_HEIGHT,
  ROW_PADDING,
  fixed,
  fixedRows,
  levels,
  listRows,
  listing,
  placeRows,
  rebuildTree,
  rows,
  screenTop,
  scrolledRows,
  scroller,
} from "./rows.js";
import { keepingPlace, showsTracks, startScrolling } from "./scroll.js";
import { isWhole, run, view, watch } from "./state.js";
import { FONT, theme } from "./theme.js";
import { THREAD_FIELDS, hasKey, trackOf } from "./threads.js";
import { numbersOf } from "./track_sets.js";
import { extras } from "./tree.js";

/** @typedef {import("./rows.js").Row} Row */

const MOST_LISTED = 100000;
/** Rows go and shrink only once the window has stayed this long. */
const REST_MS = 350;

const presenceLoader = new Latest();
const extrasLoader = new Latest();

/**
 * The tracks of the marked region, or null for all.
 * @type {Set<number> | null}
 */
let marked = null;
/** @type {import("./strip.js").Emphasis | undefined} */
let cpuEmphasis;
let isStarted = false;
let drawnHeight = 0;

export function relist() {
  keepingPlace(listRows);
  drawTimeline();
}

export function rebuild() {
  rebuildTree();
  forgetLabels();
  forgetPictures();
  relist();
}

/** While the view moves rows only grow, so that they do not jump about. */
function fitRows(canShrink = false) {
  const needs = [...strips].map(([key, strip]) => {
    const known = levels.get(key) || 1;
    return { key, known, wanted: Math.max(strip.levels, canShrink ? 1 : known) };
  });

  if (needs.some(({ known, wanted }) => known !== wanted))
    keepingPlace(() => needs.forEach(({ key, wanted }) => levels.set(key, wanted)));
  drawTimeline();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {Row} row
 */
function drawChoice(context, axis, row) {
  const [strip, { event }] = [strips.get(stripKey(row)), view];
  if (!event || !strip) return;

  // A box of a CPU is chosen by the switch that began it.
  const isSwitch = !!row.node.cpu && event.name === "sched_switch";
  const box = isSwitch
    ? strip.boxes.find(({ start }) => start === event.start)
    : strip.boxOf(event);
  if (isSwitch ? !box : !row.node.tracks.includes(event.track)) return;

  const top = screenTop(row) + ROW_PADDING + (box ? box.level * LEVEL_HEIGHT : 0);
  const left = axis.x(event.start);
  const width = axis.x(event.start + (box || event).length) - left;
  const height = box ? LEVEL_HEIGHT : row.height - 2 * ROW_PADDING;

  context.lineWidth = 2;
  context.strokeStyle = theme.text;
  context.strokeRect(left - 1, top - 1, Math.max(width, 1) + 1, height + 1);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {Row} row
 */
function drawRow(context, axis, row) {
  const { node, height } = row;
  const [strip, matched] = [strips.get(stripKey(row)), matches.get(stripKey(row))];
  const top = screenTop(row);

  if (node.children.length || node.markers) {
    context.fillStyle = theme.panel;
    context.fillRect(GUTTER, top, axis.width, height);
  }
  if (strip) strip.draw(context, axis, top + ROW_PADDING, node.cpu ? cpuEmphasis : matched?.has);
  if (matched && searched.test) matched.drawBand(context, axis, top);
  if (node.counter) drawCounter(context, axis, node.counter, top, height);
  if (node.markers) drawMarkers(context, axis, node.markers, top, height);

  context.fillStyle = theme.line;
  context.fillRect(GUTTER, top + height - 0.5, axis.width, 0.5);
  drawChoice(context, axis, row);

  if (
    view.range &&
    (!marked || (showsTracks(row) && node.tracks.some((track) => marked?.has(track))))
  ) {
    const [left, right] = [axis.x(view.range.from), axis.x(view.range.to)].map(Math.round);
    context.fillStyle = theme.tint;
    context.fillRect(left, top, right - left, height);
    context.fillStyle = theme.accent;
    for (const x of [left, right - 1]) context.fillRect(x, top, 1, height);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {Row[]} some
 * @param {number} top
 * @param {number} bottom
 */
function drawBand(context, axis, some, top, bottom) {
  context.save();
  context.beginPath();
  context.rect(GUTTER, top, axis.width, bottom - top);
  context.clip();
  for (const row of some) drawRow(context, axis, row);
  context.restore();
}

function showNotice() {
  const drawn = [...strips.values()];
  const isBlank = drawn.length && drawn.every(({ levels: used }) => !used);
  const hasRows = rows.some(
    ({ node }) => node.tracks.length || node.counter || node.children.length,
  );
  const nothing = view.where ? "Nothing matches the filter" : "There are no events";
  const text = hasRows
    ? isBlank && !extras.counters.length && "These tracks have no events in this window."
    : !view.hide.length &&
      `${nothing}${isWhole(view.window) || !run.tracks.length ? "" : " in this window"}.`;

  Object.assign(find("#notice"), { textContent: text || "", hidden: !text });
}

export const drawTimeline = oncePerFrame(() => {
  if (!isStarted) return;
  fitGutter();
  if (drawnHeight !== scroller.clientHeight) placeRows();
  drawnHeight = scroller.clientHeight;

  const axis = new Axis(view.window);
  const height = scroller.clientHeight;
  const context = freshContext(find("#timeline"), axis.right, height);
  const visible = [...fixedRows(), ...scrolledRows()];

  context.fillStyle = theme.grid;
  for (const tick of axis.ticks().times) context.fillRect(Math.round(axis.x(tick)), 0, 1, height);

  drawMarkerLines(context, axis, height);

  context.font = FONT;
  drawBand(context, axis, scrolledRows(), fixed.height, height);
  drawBand(context, axis, fixedRows(), 0, fixed.height);
  drawArrows(context, axis, height);
  context.fillStyle = theme.faint;
  if (fixedRows().some(({ isPinned }) => isPinned))
    context.fillRect(0, fixed.height - 1, axis.right, 1);

  loadMarkers(axis, visible, drawTimeline);
  showLabels(visible);
  showNotice();
  drawRuler();
  loadPictures(axis, () => fitRows());
  loadArrows(visible, drawTimeline);
});

/**
 * Leaves out the tracks in which nothing passes the filter, or runs in the window.
 * @param {AbortSignal} signal
 */
async function loadPresence(signal) {
  const { from, to } = view.window;
  const isNarrowed = !view.empty && !isWhole(view.window);
  const during = isNarrowed && `${typedTime(Math.max(from - run.interval, 0))}..${typedTime(to)}`;
  const parameters = { where: view.where, during, "group-by": THREAD_FIELDS, agg: "count" };
  const found =
    (view.where || during) && (await query({ ...parameters, limit: MOST_LISTED }, signal));

  listing.present = found ? new Set(found.rows.flatMap((row) => trackOf(row) ?? [])) : null;
  relist();
  fitRows(true);
}

/** @param {number} delay */
export function findPresence(delay) {
  presenceLoader.start(async (signal) => {
    await pause(delay, signal);
    await loadPresence(signal);
  });
}

/** @param {AbortSignal} signal */
async function listCpus(signal) {
  const where = "args.cpu >= 0 and (name == sched_switch or kind == instant and has(args.comm))";
  const agg = "switches=sum(name == sched_switch)";
  const grouping = { "group-by": "host,cpu=args.cpu", sort: "host,cpu", limit: MOST_LISTED };
  if (!hasKey("cpu") || !["next_comm", "comm"].some(hasKey)) return [];

  return (await query({ where, agg, ...grouping }, signal)).rows
    .filter(({ cpu }) => Number.isInteger(cpu))
    .map(({ host, cpu, switches }) => ({ host, number: cpu, estimate: !switches }));
}

/** Counters, CPUs and markers take a while to list, so the threads do not wait for them. */
export function loadExtras() {
  extrasLoader.start(async (signal) => {
    await firstPicture;

    const [cpus, counters] = await Promise.all([listCpus(signal), listCounters(signal)]);

    // In a run that grows they are mostly the same, and keep what was drawn.
    if (cpus.length !== extras.cpus.length || counters.length !== extras.counters.length) {
      Object.assign(extras, { cpus, counters });
      rebuild();
    }
    await nested;
    listing.markers = await listMarkers(signal);
    relist();
  });
}

function followRegion() {
  marked = view.region ? new Set(numbersOf(view.region, run.tracks.length)) : null;
  drawTimeline();
}

export function showSearch() {
  const { word } = searched;
  cpuEmphasis = word ? (name) => !!name?.toLowerCase().includes(word) : undefined;
  drawTimeline();
}

export function startTimeline() {
  isStarted = true;
  startScrolling();
  followRegion();
  if (view.where || !isWhole(view.window)) findPresence(0);
  loadExtras();
  nested.then(drawTimeline);

  scroller.addEventListener("scroll", drawTimeline);
  watch(["gutter"], () => fitGutter());
  watch(["window", "range", "name", "cat", "gutter", "live"], drawTimeline);
  watch(["region"], followRegion);
  watch(["moved"], rebuild);
  watch(["event", "fold", "toggled", "pin", "hide"], relist);
  watch(["window"], () => findPresence(REST_MS));
  watch(["where", "empty"], () => findPresence(0));
}
