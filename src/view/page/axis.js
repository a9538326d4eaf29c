// Between times and pixels; and the ruler.

import { find, freshContext } from "./dom.js";
import { moment, time } from "./format.js";
import { view } from "./state.js";
import { FONT, theme } from "./theme.js";

/** The width of the labels on the left, as in the style sheet. */
export const GUTTER = 176;

const RULER_HEIGHT = 26;
const TICK_SPACING = 120;

export class Axis {
  /** @param {import("./state.js").Window} window */
  constructor(window) {
    this.from = window.from;
    this.to = window.to;
    this.right = Math.max(find("#scroller").clientWidth, GUTTER + 1);
    this.width = this.right - GUTTER;
    this.perPixel = (window.to - window.from) / this.width;
  }

  /**
   * Far from the screen it is only roughly right, since a canvas loses large coordinates.
   * @param {number} nanoseconds
   */
  x(nanoseconds) {
    return Math.min(Math.max(GUTTER + (nanoseconds - this.from) / this.perPixel, -1e5), 1e5);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + (Math.min(Math.max(x, GUTTER), this.right) - GUTTER) * this.perPixel;
  }

  /** Round times, and the step between them. */
  ticks() {
    const least = Math.max(this.perPixel * TICK_SPACING, 1);
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find((factor) => decade * factor >= least) || 10);
    const first = Math.ceil(this.from / step);
    const length = Math.floor(this.to / step) - first + 1;
    return { step, times: Array.from({ length }, (_, place) => (first + place) * step) };
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {number} top
 * @param {number} height
 */
export function drawTicks(context, axis, top, height) {
  const { step, times } = axis.ticks();
  context.font = FONT;
  for (const tick of times) {
    const x = Math.round(axis.x(tick));
    context.fillStyle = theme.line;
    context.fillRect(x, top, 1, height);
    context.fillStyle = theme.faint;
    context.fillText(moment(tick, step), x + 5, top + height / 2 + 0.5);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {import("./state.js").Window} range
 */
function drawRange(context, axis, range) {
  const label = time(range.to - range.from);
  const left = Math.max(axis.x(range.from), GUTTER);
  const right = Math.min(axis.x(range.to), axis.right);
  const width = context.measureText(label).width + 12;

  if (right < left) return;
  context.fillStyle = theme.accent;
  context.fillRect(left, RULER_HEIGHT - 3, right - left, 3);
  context.fillRect((left + right - width) / 2, 5, width, RULER_HEIGHT - 5);
  context.fillStyle = theme.page;
  context.fillText(label, (left + right - width) / 2 + 6, RULER_HEIGHT / 2 + 2);
}

export function drawRuler() {
  const axis = new Axis(view.window);
  const context = freshContext(find("#ruler"), axis.width, RULER_HEIGHT);

  context.translate(-GUTTER, 0);
  drawTicks(context, axis, 0, RULER_HEIGHT);
  if (view.range) drawRange(context, axis, view.range);
  find("#window").textContent = time(axis.to - axis.from);
}

/**
 * Writes as much of a text as fits.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} room
 */
export function writeFitted(context, text, x, y, room) {
  const { width } = context.measureText(text);
  const kept = Math.floor((text.length * (room - 10)) / width);

  if (width <= room) context.fillText(text, x, y);
  else if (kept >= 2) context.fillText(`${text.slice(0, kept)}\u2026`, x, y, room);
}
