// The whole run at a glance: activity by category, and I/O bandwidth. A drag chooses the window.

import { Latest, callTwice } from "./api.js";
import { Axis, GUTTER, drawTicks, writeFitted } from "./axis.js";
import { find, followDrag, freshContext, make, oncePerFrame, showTooltip } from "./dom.js";
import { bytes, moment, real, shown } from "./format.js";
import { change, extent, isWhole, jump, remember, view, watch } from "./state.js";
import { FONT, theme } from "./theme.js";

/**
 * @typedef {{name: string | null, busy: number[]}} Category  nanoseconds in each column
 * @typedef {{blurred: boolean, read: number[], written: number[], others: number[],
 *            categories: Category[]}} Overview
 */

const COLUMN_PIXELS = 3;
const MOST_COLUMNS = 2048;
const TICKS_HEIGHT = 15;
const STRIP_HEIGHT = 11;
const BANDWIDTH_HEIGHT = 26;
const GRIP = 5;
const READ_COLOUR = "#3fae7c";
const WRITE_COLOUR = "#ee8434";

const canvas = find("#overview");
const loader = new Latest();

/** @type {Category[]} */
let categories = [];
/**
 * In bytes a second.
 * @type {{label: string, colour: string, rates: number[], peak: number}[]}
 */
let flows = [];
let columnTime = 1;

/** @param {Overview} overview */
function take(overview) {
  const others = { name: "(others)", busy: overview.others };
  const flow = (/** @type {string} */ label, /** @type {string} */ colour, moved = [0]) => {
    const rates = moved.map((amount) => (amount * 1e9) / columnTime);
    return { label, colour, rates, peak: Math.max(...rates) };
  };

  columnTime = (extent.to - extent.from) / overview.read.length;
  categories = [...overview.categories, ...(others.busy.some(Boolean) ? [others] : [])];
  flows = [flow("read", READ_COLOUR, overview.read), flow("write", WRITE_COLOUR, overview.written)];
  drawOverview();
}

export function loadOverview() {
  const columns = Math.min(Math.ceil(new Axis(extent).width / COLUMN_PIXELS), MOST_COLUMNS);
  const parameters = { ...extent, columns, where: view.where };
  loader.start((signal) => callTwice("overview", parameters, signal, take));
}

/**
 * Each category is shaded against its own busiest column.
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {Category} category
 * @param {number} top
 */
function drawCategory(context, axis, { name, busy }, top) {
  const peak = Math.max(...busy);
  const step = axis.width / busy.length;

  context.fillStyle = theme.faint;
  writeFitted(context, shown(name), 12, top + STRIP_HEIGHT / 2, GUTTER - 20);
  context.fillStyle = theme.accent;
  busy.forEach((amount, column) => {
    const left = Math.round(column * step);
    context.globalAlpha = amount && 0.08 + (0.72 * amount) / peak;
    context.fillRect(
      GUTTER + left,
      top + 1,
      Math.round((column + 1) * step) - left,
      STRIP_HEIGHT - 3,
    );
  });
  context.globalAlpha = 1;
}

/**
 * Reads and writes each have their own scale, which their label gives.
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {number} top
 */
function drawBandwidth(context, axis, top) {
  const bottom = top + BANDWIDTH_HEIGHT;

  flows.forEach(({ label, colour, rates, peak }, place) => {
    const step = axis.width / rates.length;
    const y = top + 7 + place * 12;

    context.fillStyle = colour;
    context.fillRect(12, y - 4, 8, 8);
    context.beginPath();
    rates.forEach((rate, column) => {
      const height = rate && Math.max((rate / peak) * (BANDWIDTH_HEIGHT - 3), 1);
      context.rect(GUTTER + column * step, bottom - height, step, height);
    });
    context.globalAlpha = 0.8;
    context.fill();
    context.globalAlpha = 1;
    context.fillStyle = theme.faint;
    context.fillText(peak ? `${label}, up to ${bytes(peak)}/s` : `no ${label}s with a size`, 25, y);
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {number} height
 */
function drawWindow(context, axis, height) {
  const left = Math.round(axis.x(view.window.from));
  const right = Math.max(Math.round(axis.x(view.window.to)), left + 1);

  context.fillStyle = theme.veil;
  context.fillRect(GUTTER, TICKS_HEIGHT, left - GUTTER, height);
  context.fillRect(right, TICKS_HEIGHT, axis.right - right, height);
  context.fillStyle = theme.text;
  for (const x of [left - 1, right]) {
    context.fillRect(x, 0, 1, height);
    context.fillRect(x - 2, height / 2 - 9, 5, 18);
  }
}

/** A run that moves no bytes would leave the folded overview empty, so it gets the first rows. */
function shownRows() {
  const hasFlows = flows.some(({ peak }) => peak) || !categories.length;
  return { hasFlows, strips: view.categories ? categories : categories.slice(0, hasFlows ? 0 : 2) };
}

export const drawOverview = oncePerFrame(() => {
  const axis = new Axis(extent);
  const { hasFlows, strips } = shownRows();
  const stripsEnd = TICKS_HEIGHT + strips.length * STRIP_HEIGHT;
  const height = stripsEnd + (hasFlows ? BANDWIDTH_HEIGHT : 4);
  const context = freshContext(canvas, axis.right, height);

  drawTicks(context, axis, 0, TICKS_HEIGHT);
  context.font = FONT.replace("11px", "10.5px");
  strips.forEach((category, place) =>
    drawCategory(context, axis, category, TICKS_HEIGHT + place * STRIP_HEIGHT),
  );
  if (hasFlows) drawBandwidth(context, axis, stripsEnd);
  find("#categories").setAttribute("aria-expanded", String(view.categories));
  if (!isWhole(view.window)) drawWindow(context, axis, height);
});

/**
 * What a drag from here would take hold of.
 * @param {Axis} axis
 * @param {number} x
 */
function gripAt(axis, x) {
  const left = axis.x(view.window.from);
  const right = axis.x(view.window.to);

  if (isWhole(view.window) || x < left - GRIP || x > right + GRIP) return "nothing";
  if ((x > left + GRIP && x < right - GRIP) || right - left < 2 * GRIP) return "middle";
  return x - left < right - x ? "from" : "to";
}

/** @param {PointerEvent} press */
function startDrag(press) {
  const axis = new Axis(extent);
  const grip = gripAt(axis, press.clientX);
  const { from, to } = view.window;
  const pressed = axis.timeAt(press.clientX);
  const anchor = grip === "from" ? to : grip === "to" ? from : pressed;

  if (press.button || press.clientX < GUTTER) return;
  remember();
  followDrag(
    press,
    (event) => {
      const now = axis.timeAt(event.clientX);
      const moved = { from: from + now - pressed, to: to + now - pressed };
      const stretched = { from: Math.min(anchor, now), to: Math.max(anchor, now) };
      change({ window: grip === "middle" ? moved : stretched, range: null });
    },
    (hasMoved) => {
      const half = (to - from) / 2;
      if (!hasMoved) change({ window: { from: pressed - half, to: pressed + half } });
    },
  );
}

/** @param {PointerEvent} pointer */
function hover(pointer) {
  const axis = new Axis(extent);
  const now = axis.timeAt(pointer.clientX);
  const column = Math.floor((now - extent.from) / columnTime);
  const category = shownRows().strips[Math.floor((pointer.offsetY - TICKS_HEIGHT) / STRIP_HEIGHT)];
  const cursors = { nothing: "crosshair", middle: "grab", from: "ew-resize", to: "ew-resize" };
  const load = category ? (category.busy[column] || 0) / columnTime : 0;
  const lines = category
    ? [`${shown(category.name)}: ${real(load)} running at once`]
    : flows.map(({ label, rates }) => `${label} ${bytes(rates[column] || 0)}/s`);

  canvas.style.cursor = cursors[gripAt(axis, pointer.clientX)];
  showTooltip(
    pointer,
    pointer.buttons || pointer.clientX < GUTTER
      ? []
      : [make("span", "faint", moment(now, axis.perPixel)), ...lines],
  );
}

export function startOverview() {
  canvas.addEventListener("pointerdown", startDrag);
  canvas.addEventListener("pointermove", hover);
  canvas.addEventListener("pointerleave", (pointer) => showTooltip(pointer, []));
  canvas.addEventListener("dblclick", () => jump({ window: extent, range: null }));
  find("#categories").addEventListener("click", () => change({ categories: !view.categories }));
  watch(["window", "categories", "gutter"], drawOverview);
  watch(["where"], loadOverview);
  loadOverview();
}
