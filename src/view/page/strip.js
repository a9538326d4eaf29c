// One thread's picture, as the server sent it (see picture_write.c): drawing it and pointing at it.

import { GUTTER, writeFitted } from "./axis.js";
import { count, shown, time } from "./format.js";
import { LEVEL_HEIGHT } from "./rows.js";
import { run, view } from "./state.js";
import { LABEL_COLOUR, OTHER_COLOUR, colourOf, theme } from "./theme.js";

/**
 * @typedef {import("./axis.js").Axis} Axis
 * @typedef {{from: number, to: number, columns: number}} Grid
 * @typedef {{track: number, spans: number[], rows: number[], density: number[]}} SentStrip
 *
 * @typedef {object} Box  an event, or an aggregated row
 * @property {string} name
 * @property {number} start
 * @property {number} length  as drawn
 * @property {number} level
 * @property {number} calls  0 unless it is aggregated
 * @property {number} sum  of the durations
 *
 * @typedef {object} Patch  one column of one level of density
 * @property {number} level
 * @property {number} column
 * @property {number} events
 * @property {number} busy  as a share of the column
 * @property {{name: string, share: number}[]} parts
 */

const BOX_HEIGHT = LEVEL_HEIGHT - 1;
const LEAST_DENSITY_HEIGHT = 3;
const LEAST_LABELLED_WIDTH = 24;
const MOST_AGGREGATED_LEVELS = 32;
const DIMMED = 0.22;
const REACH_PIXELS = 3;
const LONELY_COLUMNS = 16;

/**
 * @param {number[]} flat
 * @param {number} size
 */
function itemsOf(flat, size) {
  return Array.from({ length: flat.length / size }, (_, at) =>
    flat.slice(at * size, (at + 1) * size),
  );
}

/** @param {{level: number}[]} items */
function levelsOf(items) {
  return items.reduce((most, { level }) => Math.max(most, level + 1), 0);
}

/** @param {string | null} name */
function alphaOf(name) {
  return view.name === null || view.name === name ? 1 : DIMMED;
}

/** @type {CanvasPattern | null} */
let hatching = null;

/** @param {CanvasRenderingContext2D} context */
function hatchingFor(context) {
  if (!hatching) {
    const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
    const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    pen.fillStyle = "rgba(255, 255, 255, 0.55)";
    for (let x = 0; x < 6; x++) pen.fillRect(x, 5 - x, 2, 1);
    hatching = context.createPattern(tile, "repeat");
  }
  return hatching || OTHER_COLOUR;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Patch} patch
 * @param {boolean} isAlone  and so drawn as a full tick, or it would be overlooked
 */
function paintPatch(context, { level, column, busy, parts }, isAlone) {
  const height = isAlone
    ? BOX_HEIGHT
    : Math.max(Math.min(busy, 1) * BOX_HEIGHT, LEAST_DENSITY_HEIGHT);
  const rest = parts.reduce((left, { share }) => left - share, busy);
  let top = level * LEVEL_HEIGHT;

  for (const { name, share } of [...parts, { name: null, share: Math.max(rest, 0) }]) {
    const part = (height * share) / (busy - Math.min(rest, 0));
    context.globalAlpha = alphaOf(name);
    context.fillStyle = name === null ? OTHER_COLOUR : colourOf(name);
    context.fillRect(column, top, 1, part);
    top += part;
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {Box} box
 * @param {number} top  of its row
 */
function drawBox(context, axis, box, top) {
  const left = Math.max(axis.x(box.start), GUTTER);
  const full = Math.min(axis.x(box.start + box.length), axis.right + 1) - left;
  const width = full > 4 ? full - 1 : Math.max(full, 1);
  const y = top + box.level * LEVEL_HEIGHT;

  context.globalAlpha = alphaOf(box.name);
  context.fillStyle = colourOf(box.name);
  context.fillRect(left, y, width, BOX_HEIGHT);
  if (box.calls) {
    context.fillStyle = hatchingFor(context);
    context.fillRect(left, y, width, BOX_HEIGHT);
  }
  if (width >= LEAST_LABELLED_WIDTH) {
    const name = box.calls ? `${shown(box.name)} \u00d7${count(box.calls)}` : shown(box.name);
    const label = width > name.length * 6 + 70 ? `${name}   ${time(box.sum)}` : name;
    context.fillStyle = context.globalAlpha < 1 ? theme.text : LABEL_COLOUR;
    context.globalAlpha = Math.max(context.globalAlpha, 0.55);
    writeFitted(context, label, left + 4, y + BOX_HEIGHT / 2 + 0.5, width - 6);
  }
}

export class Strip {
  /**
   * @param {SentStrip} sent
   * @param {string[]} names
   * @param {Grid} grid
   */
  constructor(sent, names, grid) {
    this.grid = grid;
    this.columnTime = (grid.to - grid.from) / grid.columns;
    /** @type {Box[]} */
    this.boxes = itemsOf(sent.spans, 4).map(([start, length, level, name]) => ({
      name: names[name],
      start,
      length,
      level,
      calls: 0,
      sum: length,
    }));
    /** @type {Patch[]} */
    this.patches = itemsOf(sent.density, 10).map(([level, column, events, busy, ...pairs]) => {
      const parts = itemsOf(pairs, 2)
        .filter(([, share]) => share)
        .map(([name, share]) => ({ name: names[name], share: share / 1000 }))
        .sort((a, b) => (a.name < b.name ? -1 : 1));
      return { level, column, events, busy: busy / 1000, parts };
    });

    this.addAggregated(itemsOf(sent.rows, 4), names);
    // The shortest are drawn last, or their neighbours would hide them.
    this.boxes.sort((a, b) => b.length - a.length);
    this.levels = Math.max(levelsOf(this.boxes), levelsOf(this.patches));
    /**
     * The density, a pixel a column.
     * @type {HTMLCanvasElement | null}
     */
    this.bitmap = null;
  }

  /**
   * Aggregated rows do not nest. They go below the events, with a level for each name.
   * @param {number[][]} items
   * @param {string[]} names
   */
  addAggregated(items, names) {
    const first = Math.max(levelsOf(this.boxes), levelsOf(this.patches));
    const order = [...new Set(items.map((item) => names[item[3]]))].sort();

    for (const [start, sum, calls, name] of items) {
      const level = first + (order.indexOf(names[name]) % MOST_AGGREGATED_LEVELS);
      this.boxes.push({ name: names[name], start, length: run.interval || sum, level, calls, sum });
    }
    for (const patch of this.patches) patch.level = patch.level < 0 ? first : patch.level;
  }

  paintDensity() {
    const size = { width: this.grid.columns, height: this.levels * LEVEL_HEIGHT };
    const bitmap = Object.assign(document.createElement("canvas"), size);
    const context = /** @type {CanvasRenderingContext2D} */ (bitmap.getContext("2d"));

    this.patches.forEach((patch, place) => {
      const isNear = (/** @type {Patch | undefined} */ other) =>
        other &&
        other.level === patch.level &&
        Math.abs(other.column - patch.column) <= LONELY_COLUMNS;
      paintPatch(context, patch, ![this.patches[place - 2], this.patches[place + 2]].some(isNear));
    });
    return bitmap;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Axis} axis
   * @param {number} top
   */
  draw(context, axis, top) {
    if (this.patches.length) {
      const left = GUTTER + (this.grid.from - axis.from) / axis.perPixel;
      const width = (this.grid.to - this.grid.from) / axis.perPixel;
      this.bitmap = this.bitmap || this.paintDensity();
      context.drawImage(this.bitmap, left, top, width, this.bitmap.height);
    }
    for (const box of this.boxes) {
      if (box.start < axis.to && box.start + box.length >= axis.from)
        drawBox(context, axis, box, top);
    }
    context.globalAlpha = 1;
  }

  /**
   * The box under a pointer, or else the nearest within reach.
   * @param {Axis} axis
   * @param {number} now
   * @param {number} level
   */
  boxAt(axis, now, level) {
    let nearest;
    let least = REACH_PIXELS * axis.perPixel;

    for (const box of this.boxes) {
      const distance = Math.max(box.start - now, now - box.start - box.length, 0);
      if (box.level === level && distance < least) [nearest, least] = [box, distance];
    }
    return least > 0 && this.patchAt(now, level) ? undefined : nearest;
  }

  /**
   * @param {number} now
   * @param {number} level
   */
  patchAt(now, level) {
    const column = Math.floor((now - this.grid.from) / this.columnTime);
    return this.patches.find((patch) => patch.level === level && patch.column === column);
  }
}
