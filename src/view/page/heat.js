// The heat map: what each rank did over time. Where ranks outnumber rows, a row shows the one of
// its ranks that is least like the median, so that a single odd rank is never averaged away.

import { Axis, drawTicks, writeFitted } from "./axis.js";
import { labelOf } from "./budget.js";
import { find, followDrag, freshContext, make, showTooltip, swatch } from "./dom.js";
import { count, moment } from "./format.js";
import { jump } from "./state.js";
import { FONT, colourOf, theme } from "./theme.js";
import { hostOf } from "./timeline_start.js";
import { goToThread } from "./visit.js";

/**
 * @typedef {import("./budget.js").Rank} Rank
 * @typedef {{rank: Rank, among: number, letters: string}} Band
 * @typedef {{bands: Band[], parts: string[], from: number, bucket: number}} HeatMap
 */

const LABELS_WIDTH = 84;
const LABEL_HEIGHT = 12;
const TICKS_HEIGHT = 14;
const LEAST_BAND = 2;
const MOST_BAND = 60;
/** From this height on, a cell stacks its parts. Below, it blends their colours. */
const STACKED_BAND = 10;
/** An odd rank among thin rows is drawn this high, unless there are many. */
const ODD_BAND = 5;
/** Columns come in steps, so that a small change of width needs no new map. */
const COLUMN_STEP = 64;
const COLUMN_PIXELS = 2;
const MOST_COLUMNS = 512;
/** In a blend, any named time has at least this weight, so that short calls show. */
const LEAST_TINT = 0.35;
const SHARE_STEPS = 40;
const FIRST_LETTER = "0".charCodeAt(0);

/** @type {Record<string, string>} */
const PART_COLOURS = {
  compute: "#4fb286",
  communication: "#5b93e6",
  waiting: "#f0594f",
  checkpoint: "#b57be0",
  io: "#f2b13e",
};

const canvas = find("#heat");

/** @type {HeatMap} */
let map = { bands: [], parts: [], from: 0, bucket: 1 };

/** @param {string} part */
export function partColour(part) {
  return part === "other" ? theme.line : PART_COLOURS[part] || colourOf(part);
}

/** The size of the cells' area, and how many fit. */
export function room() {
  const width = Math.max(find("#map").clientWidth - LABELS_WIDTH - 6, COLUMN_PIXELS);
  const height = Math.max(find("#map").clientHeight - TICKS_HEIGHT - 3, LEAST_BAND);
  return {
    width,
    height,
    columns: Math.min(Math.ceil(width / COLUMN_PIXELS / COLUMN_STEP) * COLUMN_STEP, MOST_COLUMNS),
    bands: Math.floor(height / LEAST_BAND),
  };
}

function geometry() {
  const { width, height } = room();
  const columns = Math.max(...map.bands.map(({ letters }) => letters.length / map.parts.length), 1);
  return {
    width,
    columns,
    step: width / columns,
    band: Math.min(height / map.bands.length, MOST_BAND),
  };
}

/**
 * @param {Band} band
 * @param {number} column
 */
function sharesAt({ letters }, column) {
  return map.parts.map(
    (_, at) =>
      (letters.charCodeAt(column * map.parts.length + at) - FIRST_LETTER || 0) / SHARE_STEPS,
  );
}

/** @param {number[]} shares  the last of which is other */
function tinted(shares) {
  const named = shares.slice(0, -1);
  const sum = named.reduce((a, b) => a + b);
  const other = shares[named.length];
  return sum
    ? [...named.map((share) => share * (1 + (LEAST_TINT * other) / sum)), other * (1 - LEAST_TINT)]
    : shares;
}

/**
 * The colour of the part of a stack of shares that lies between two heights, from 0 to 1.
 * @param {number[]} shares
 * @param {number[][]} colours
 * @param {number} low
 * @param {number} high
 */
function mixOf(shares, colours, low, high) {
  const all = shares.reduce((sum, share) => sum + share);
  const pixel = [0, 0, 0, all && 255];
  let below = 0;

  shares.forEach((share, part) => {
    const above = below + share / all;
    const weight = (Math.min(above, high) - Math.max(below, low)) / (high - low);

    for (let at = 0; weight > 0 && at < 3; at++) pixel[at] += weight * colours[part][at];
    below = above;
  });
  return pixel;
}

/**
 * A pixel for each column, and for each level of a stacked band.
 * @param {number} columns
 * @param {number} levels
 */
function bitmapOf(columns, levels) {
  const colours = map.parts.map((part) =>
    [1, 3, 5].map((at) => parseInt(partColour(part).slice(at, at + 2), 16)),
  );
  const image = new ImageData(columns, map.bands.length * levels);
  const bitmap = Object.assign(make("canvas", ""), { width: image.width, height: image.height });

  map.bands.forEach((band, row) => {
    for (let column = 0; column < columns; column++) {
      const shares = levels > 1 ? sharesAt(band, column) : tinted(sharesAt(band, column));

      for (let level = 0; level < levels; level++) {
        const y = (row + 1) * levels - 1 - level;
        image.data.set(
          mixOf(shares, colours, level / levels, (level + 1) / levels),
          4 * (y * columns + column),
        );
      }
    }
  });
  bitmap.getContext("2d")?.putImageData(image, 0, 0);
  return bitmap;
}

/**
 * The odd ranks first, and then others where there is room.
 * @param {CanvasRenderingContext2D} context
 * @param {number} height  of a band
 */
function drawLabels(context, height) {
  const rows = map.bands.map(({ rank }, row) => ({ rank, y: TICKS_HEIGHT + (row + 0.5) * height }));
  const odd = rows.filter(({ rank }) => rank.isOdd).sort((a, b) => b.rank.excess - a.rank.excess);
  const bottom = TICKS_HEIGHT + room().height - LABEL_HEIGHT / 4;
  /** @type {number[]} */
  const taken = [];

  for (const { rank, y } of [...odd, ...rows]) {
    const at = Math.min(y, bottom);

    context.fillStyle = rank.isOdd ? theme.danger : theme.faint;
    if (rank.isOdd) context.fillRect(LABELS_WIDTH - 7, y - height / 2, 6, height);
    if (taken.some((other) => Math.abs(other - at) < LABEL_HEIGHT)) continue;
    writeFitted(context, labelOf(rank.thread), 8, at, LABELS_WIDTH - 16);
    taken.push(at);
  }
}

/** @param {CanvasRenderingContext2D} context */
function drawBands(context) {
  const { width, columns, band } = geometry();
  const bitmap = bitmapOf(columns, band < STACKED_BAND ? 1 : Math.floor(band));
  const odd = map.bands.flatMap(({ rank }, row) => (rank.isOdd ? [row] : []));
  const areFew = odd.length * ODD_BAND * 3 < band * map.bands.length;

  context.drawImage(bitmap, LABELS_WIDTH, TICKS_HEIGHT, width, band * map.bands.length);
  for (let row = 1; band >= ODD_BAND && row < map.bands.length; row++) {
    context.clearRect(LABELS_WIDTH, Math.round(TICKS_HEIGHT + row * band) - 1, width, 1);
  }
  for (const row of band < ODD_BAND && areFew ? odd : []) {
    const top = Math.round(TICKS_HEIGHT + (row + 0.5) * band - ODD_BAND / 2);
    context.clearRect(LABELS_WIDTH, top - 1, width, ODD_BAND + 2);
    context.drawImage(bitmap, 0, row, columns, 1, LABELS_WIDTH, top, width, ODD_BAND);
  }
}

/** @param {HeatMap} next */
export function drawHeat(next) {
  map = next;

  const { width, columns, band } = geometry();
  const drawn = { from: map.from, to: map.from + columns * map.bucket };
  const context = freshContext(canvas, find("#map").clientWidth, find("#map").clientHeight);
  if (!map.bands.length) return;

  context.font = FONT.replace("11px", "10.5px");
  drawBands(context);
  drawLabels(context, band);
  drawTicks(context, new Axis(drawn, LABELS_WIDTH, LABELS_WIDTH + width), 0, TICKS_HEIGHT);
}

/**
 * A thin band is hard to hit, so an odd one that is near counts first.
 * @param {MouseEvent} pointer
 */
function cellAt({ clientX, clientY }) {
  const { columns, step, band } = geometry();
  const { left, top } = canvas.getBoundingClientRect();
  const place = (clientY - top - TICKS_HEIGHT) / band;
  const column = Math.min((clientX - left - LABELS_WIDTH) / step, columns);
  const reach = (column < 0 ? LABEL_HEIGHT / 2 : LEAST_BAND * 1.5) / band;
  /** @type {Band | undefined} */
  const under = map.bands[Math.floor(place)];
  const near = map.bands.find(({ rank }, row) => rank.isOdd && Math.abs(row + 0.5 - place) < reach);

  return {
    band: under && under.rank.isOdd ? under : near || under,
    column,
    now: map.from + Math.max(column, 0) * map.bucket,
  };
}

/** @param {PointerEvent} pointer */
function hover(pointer) {
  const { band, column, now } = cellAt(pointer);
  if (!band || pointer.buttons) return showTooltip(pointer, []);

  const { thread } = band.rank;
  const shares = column < 0 ? [] : sharesAt(band, Math.floor(column));
  const all = shares.reduce((sum, share) => sum + share, 0);
  const line = (/** @type {string} */ part, /** @type {number} */ share) =>
    make("span", "", swatch(partColour(part)), `${part} ${Math.round((100 * share) / all)}%`);

  return showTooltip(pointer, [
    make("b", "", labelOf(thread), hostOf(thread) && ` on ${hostOf(thread)}`),
    ...shares.flatMap((share, at) => (share ? line(map.parts[at], share) : [])),
    make("span", "faint", `at ${moment(now, map.bucket)}`),
    ...(band.among > 1
      ? [make("span", "faint", `the least usual of this row's ${count(band.among)}`)]
      : []),
  ]);
}

/** @param {PointerEvent} press */
function startDrag(press) {
  const pressed = cellAt(press);
  const box = find("#dragged");
  let { now } = pressed;

  if (press.button) return;
  followDrag(
    press,
    (event) => {
      const moved = event.clientX - press.clientX;

      ({ now } = cellAt(event));
      box.style.left = `${press.offsetX + Math.min(moved, 0)}px`;
      box.style.width = `${Math.abs(moved)}px`;
    },
    (hasMoved) => {
      const window = { from: Math.min(pressed.now, now), to: Math.max(pressed.now, now) };

      box.style.width = "0";
      if (hasMoved && window.from < window.to) jump({ window, range: null });
      else if (pressed.band) goToThread(pressed.band.rank.thread);
    },
  );
}

canvas.addEventListener("pointermove", hover);
canvas.addEventListener("pointerleave", (pointer) => showTooltip(pointer, []));
canvas.addEventListener("pointerdown", startDrag);
