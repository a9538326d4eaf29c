// One row's picture, as the server sent it (see picture_write.c): drawing it and pointing at it.

import { GUTTER, writeFitted } from "./axis.js";
import { count, shortName, time } from "./format.js";
import { LEVEL_HEIGHT } from "./rows.js";
import { run } from "./state.js";
import { LABEL_COLOUR, OTHER_COLOUR, colourOf, theme } from "./theme.js";
import { grouped } from "./track_sets.js";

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
 * @property {number} events
 * @property {{name: string, share: number}[]} parts
 *
 * @callback Emphasis  whether a box, or a name in the column that starts at a time, stands out
 * @param {string | null} name
 * @param {number} start
 * @param {number} length
 * @param {boolean} isBox
 * @returns {boolean}
 */

/** The integers of a patch, as it is sent. */
const PATCH = { level: 0, column: 1, events: 2, busy: 3, parts: 4, size: 10 };
const WHOLE_COLUMN = 1000;
const BOX_HEIGHT = LEVEL_HEIGHT - 1;
const LEAST_DENSITY_HEIGHT = 4;
const LEAST_LABELLED_WIDTH = 24;
const LETTER_WIDTH = 6;
const INSTANT_WIDTH = 2;
/** In letters, of 256 bytes. */
export const LEAST_CUT_NAME = 64;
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
 * A colour as ImageData holds it.
 * @param {string} colour  as #rrggbb
 * @param {number} alpha
 */
function pixelOf(colour, alpha) {
  const channels = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...channels, 255 * alpha).buffer)[0];
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {number} x
 * @param {number} y
 * @param {number} room
 */
function writeLabel(context, box, x, y, room) {
  const whole = shortName(box.name) + (box.calls ? ` \u00d7${count(box.calls)}` : "");
  const spare = room - whole.length * LETTER_WIDTH;

  // Namespaces are the same in many names, so they go first.
  const name = spare < 0 ? whole.replace(/^(\w+::)+(?=\w)/, "") : whole;
  writeFitted(context, spare > 70 ? `${name}   ${time(box.sum)}` : name, x, y, room);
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
  const width = full > 4 ? full - 1 : Math.max(full, box.length ? 1 : INSTANT_WIDTH);
  const y = top + box.level * LEVEL_HEIGHT;

  context.fillStyle = colourOf(box.name);
  context.fillRect(left, y, width, BOX_HEIGHT);
  if (box.calls) {
    context.fillStyle = hatchingFor(context);
    context.fillRect(left, y, width, BOX_HEIGHT);
  }
  if (width >= LEAST_LABELLED_WIDTH) {
    context.fillStyle = context.globalAlpha < 1 ? theme.text : LABEL_COLOUR;
    context.globalAlpha = Math.max(context.globalAlpha, 0.55);
    writeLabel(context, box, left + 4, y + BOX_HEIGHT / 2 + 0.5, width - 6);
  }
}

/**
 * The picture has only the start of a long name, perhaps cut inside a character.
 * @param {string} drawn
 * @param {string} name
 */
export function isSameName(drawn, name) {
  return drawn === name || (drawn.length >= LEAST_CUT_NAME && name.startsWith(drawn.slice(0, -3)));
}

export class Strip {
  /**
   * @param {SentStrip} sent
   * @param {string[]} names
   * @param {Grid} grid
   */
  constructor(sent, names, grid) {
    this.grid = grid;
    this.names = names;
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
    this.density = sent.density;
    this.levels = levelsOf(this.boxes);
    for (let at = 0; at < this.density.length; at += PATCH.size)
      this.levels = Math.max(this.levels, this.density[at + PATCH.level] + 1);

    /** Density lies on the levels of the events, and on one more for aggregated rows. */
    this.densityLevels = this.levels + 1;
    this.addAggregated(itemsOf(sent.rows, 4));
    // The shortest are drawn last, or their neighbours would hide them.
    this.boxes.sort((a, b) => b.length - a.length);
    /**
     * The density, a pixel a column, and what stood out in it.
     * @type {{image: HTMLCanvasElement, emphasis: Emphasis | undefined} | null}
     */
    this.bitmap = null;
  }

  /**
   * Aggregated rows do not nest. They go below the events, with a level for each name. Those of one
   * name and bucket, which differ in a file or another argument, are one box.
   * @param {number[][]} items
   */
  addAggregated(items) {
    const { names, density, levels: first } = this;
    const order = [...new Set(items.map((item) => names[item[3]]))].sort();
    const levels = new Map(order.map((name, place) => [name, first + place]));

    for (const alike of grouped(items, ([start, , , name]) => `${start} ${name}`).values()) {
      const [[start, , , name]] = alike;
      const [sum, calls] = [1, 2].map((at) => alike.reduce((total, item) => total + item[at], 0));
      const level = levels.get(names[name]) ?? first;
      this.boxes.push({ name: names[name], start, length: run.interval || sum, level, calls, sum });
      this.levels = Math.max(this.levels, level + 1);
    }
    for (let at = PATCH.level; at < density.length; at += PATCH.size) {
      if (density[at] < 0) [density[at], this.levels] = [first, Math.max(this.levels, first + 1)];
    }
  }

  /**
   * A patch with few others near it is drawn as a full tick, or it would be overlooked.
   * @param {number} at
   */
  heightOfPatch(at) {
    const { density } = this;
    const isNear = (/** @type {number} */ other) =>
      density[other + PATCH.level] === density[at + PATCH.level] &&
      Math.abs(density[other + PATCH.column] - density[at + PATCH.column]) <= LONELY_COLUMNS;
    const share = Math.min(density[at + PATCH.busy] / WHOLE_COLUMN, 1);

    if (!isNear(at - 2 * PATCH.size) && !isNear(at + 2 * PATCH.size)) return BOX_HEIGHT;
    return Math.max(Math.round(share * BOX_HEIGHT), LEAST_DENSITY_HEIGHT);
  }

  /**
   * Calls back with each part of a patch: its name's place in names, or -1 for the rest, and its
   * share. They come in one order in every column.
   * @param {number} at
   * @param {(name: number, share: number) => void} take
   */
  visitParts(at, take) {
    const { density, names } = this;
    const slots = [at + PATCH.parts, at + PATCH.parts + 2, at + PATCH.parts + 4];
    const used = slots.filter((slot) => density[slot + 1]);
    const named = used.reduce((sum, slot) => sum + density[slot + 1], 0);
    const busy = Math.max(density[at + PATCH.busy], named);

    if (used.length > 1) used.sort((a, b) => (names[density[a]] < names[density[b]] ? -1 : 1));
    for (const slot of used) take(density[slot], density[slot + 1] / busy);
    if (busy > named) take(-1, 1 - named / busy);
  }

  /** @param {Emphasis} [emphasis] */
  paintDensity(emphasis) {
    const { density, names, grid, columnTime } = this;
    const image = new ImageData(grid.columns, this.densityLevels * LEVEL_HEIGHT);
    const pixels = new Uint32Array(image.data.buffer);
    /** @type {number[][]} */
    const inks = [];

    for (let at = 0; at < density.length; at += PATCH.size) {
      const [column, height] = [density[at + PATCH.column], this.heightOfPatch(at)];
      let y = density[at + PATCH.level] * LEVEL_HEIGHT;
      let bottom = y;

      this.visitParts(at, (place, share) => {
        const name = place < 0 ? null : names[place];
        const isDimmed = emphasis && !emphasis(name, grid.from + column * columnTime, 0, false);
        const colour = () => (name === null ? OTHER_COLOUR : colourOf(name));
        const ink = inks[place + 1] || [pixelOf(colour(), 1), pixelOf(colour(), DIMMED)];

        inks[place + 1] = ink;
        for (bottom += share * height; y + 0.5 < bottom; y++)
          pixels[y * grid.columns + column] = ink[isDimmed ? 1 : 0];
      });
    }

    const size = { width: image.width, height: image.height };
    const canvas = Object.assign(document.createElement("canvas"), size);
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    return { image: canvas, emphasis };
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Axis} axis
   * @param {number} top
   * @param {Emphasis} [emphasis]  what stands out, if anything does
   */
  draw(context, axis, top, emphasis) {
    if (this.density.length) {
      const left = GUTTER + (this.grid.from - axis.from) / axis.perPixel;
      const width = (this.grid.to - this.grid.from) / axis.perPixel;
      if (!this.bitmap || this.bitmap.emphasis !== emphasis)
        this.bitmap = this.paintDensity(emphasis);
      context.drawImage(this.bitmap.image, left, top, width, this.bitmap.image.height);
    }
    for (const box of this.boxes) {
      if (box.start >= axis.to || box.start + box.length < axis.from) continue;

      const isDimmed = emphasis && !emphasis(box.name, box.start, box.length, true);
      context.globalAlpha = isDimmed ? DIMMED : 1;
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

  /** @param {import("./timeline_state.js").Choice} event */
  boxOf({ start, length, name }) {
    return this.boxes.find(
      (box) =>
        box.start === start &&
        (box.calls || box.length === Math.max(length, 0)) &&
        isSameName(box.name, name),
    );
  }

  /**
   * @param {number} now
   * @param {number} level
   * @returns {Patch | undefined}
   */
  patchAt(now, level) {
    const { density } = this;
    const column = Math.floor((now - this.grid.from) / this.columnTime);

    for (let at = 0; at < density.length; at += PATCH.size) {
      if (density[at + PATCH.level] !== level || density[at + PATCH.column] !== column) continue;

      const busy = density[at + PATCH.busy] / WHOLE_COLUMN;
      /** @type {Patch} */
      const patch = { events: density[at + PATCH.events], parts: [] };
      this.visitParts(at, (name, share) => {
        if (name >= 0) patch.parts.push({ name: this.names[name], share: share * busy });
      });
      return patch;
    }
    return undefined;
  }

  /**
   * Calls back with each name in the density, and its column.
   * @param {(name: string | null, column: number) => void} take
   */
  visitDensity(take) {
    for (let at = 0; at < this.density.length; at += PATCH.size) {
      const column = this.density[at + PATCH.column];
      this.visitParts(at, (name) => take(name < 0 ? null : this.names[name], column));
    }
  }
}
