// What stands out on the timeline: the matches of the search, or else the name chosen in a table.

import { GUTTER } from "./axis.js";
import { allOf, equality } from "./format.js";
import { view } from "./state.js";

const BAND_COLOUR = "#e8590c";
const BAND = { height: 3, leastWidth: 3 };

/** The search, once the server has said what it means. */
export const searched = { test: "", word: "" };

/** A --where expression, or "" if nothing stands out. */
export function emphasisTest() {
  const { name, cat } = view;
  if (searched.test || name === null) return searched.test;
  return allOf(equality("name", name), cat !== null && equality("cat", cat));
}

/** The events of one row that stand out, from a picture of them alone. */
export class Matches {
  /** @param {import("./strip.js").Strip} strip */
  constructor(strip) {
    this.strip = strip;
    this.boxes = new Set(
      strip.boxes.map(({ start, length, name }) => `${start} ${length} ${name}`),
    );
    /**
     * For each name, whether a column has it: 1 in a box, 2 in density.
     * @type {Map<string | null, Uint8Array>}
     */
    this.columns = new Map();
    this.anyColumns = new Uint8Array(strip.grid.columns);

    for (const { name, start, length } of strip.boxes)
      this.mark(name, this.columnOf(start), this.columnOf(start + length), 1);
    strip.visitDensity((name, column) => this.mark(name, column, column, 2));

    /** @type {import("./strip.js").Emphasis} */
    this.has = (name, start, length, isBox) => {
      const column = this.columnOf(start + (isBox ? 0 : strip.columnTime / 2));
      const mark = this.columns.get(name)?.[column];
      return isBox ? mark === 2 || this.boxes.has(`${start} ${length} ${name}`) : !!mark;
    };
  }

  /** @param {number} now */
  columnOf(now) {
    return Math.max(Math.floor((now - this.strip.grid.from) / this.strip.columnTime), 0);
  }

  /**
   * @param {string | null} name
   * @param {number} first
   * @param {number} last
   * @param {number} mark
   */
  mark(name, first, last, mark) {
    const columns = this.columns.get(name) || new Uint8Array(this.anyColumns.length);
    this.columns.set(name, columns.fill(mark, first, last + 1));
    this.anyColumns.fill(1, first, last + 1);
  }

  /**
   * A band over the row, so that a match is seen however short it is.
   * @param {CanvasRenderingContext2D} context
   * @param {import("./axis.js").Axis} axis
   * @param {number} top
   */
  drawBand(context, axis, top) {
    const { anyColumns, strip } = this;
    const xOf = (/** @type {number} */ column) =>
      axis.x(strip.grid.from + column * strip.columnTime);

    context.fillStyle = BAND_COLOUR;
    for (
      let first = anyColumns.indexOf(1), end = 0;
      first >= 0;
      first = anyColumns.indexOf(1, end)
    ) {
      for (end = first; anyColumns[end]; ) end++;
      if (xOf(end) > GUTTER)
        context.fillRect(
          xOf(first),
          top,
          Math.max(xOf(end) - xOf(first), BAND.leastWidth),
          BAND.height,
        );
    }
  }
}
