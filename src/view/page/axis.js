// Between times and pixels; and the ruler.

import { find, freshContext } from "./dom.js";
import { exactTime, moment, time } from "./format.js";
import { view } from "./state.js";
import { FONT, theme } from "./theme.js";

const LEAST_GUTTER = 200;
const WIDEST_FITTED_GUTTER = 280;
const RULER_HEIGHT = 26;
const TICK_SPACING = 110;
const MINUTE = 60e9;
/** Past a minute, round times are those of a clock. */
const LONG_STEPS = [0.5, 1, 2, 5, 10, 15, 30, 60, 120, 360, 720].map((minutes) => minutes * MINUTE);
/** A time with more digits than this is written as an offset from a round one. */
const MOST_TICK_DIGITS = 5;

/** The width of the labels on the left. */
export let GUTTER = LEAST_GUTTER;
let fitted = LEAST_GUTTER;

/** @param {number[]} [widths]  that the labels need, if those have changed */
export function fitGutter(widths) {
  if (widths) fitted = Math.min(Math.ceil(Math.max(...widths)), WIDEST_FITTED_GUTTER);
  GUTTER = Math.max(Math.min(view.gutter || fitted, Math.round(innerWidth / 2)), LEAST_GUTTER);
  document.documentElement.style.setProperty("--gutter", `${GUTTER}px`);
}

export class Axis {
  /**
   * @param {import("./state.js").Window} window
   * @param {number} left
   * @param {number} right
   */
  constructor(window, left = GUTTER, right = find("#scroller").clientWidth) {
    this.from = window.from;
    this.to = window.to;
    this.left = left;
    this.right = Math.max(right, left + 1);
    this.width = this.right - left;
    this.perPixel = (window.to - window.from) / this.width;
  }

  /**
   * Far from the screen it is only roughly right, since a canvas loses large coordinates.
   * @param {number} nanoseconds
   */
  x(nanoseconds) {
    return Math.min(Math.max(this.left + (nanoseconds - this.from) / this.perPixel, -1e5), 1e5);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + (Math.min(Math.max(x, this.left), this.right) - this.left) * this.perPixel;
  }

  /** Round times, and the step between them. */
  ticks() {
    const least = Math.max(this.perPixel * TICK_SPACING, 1);
    const decade = 10 ** Math.floor(Math.log10(least));
    const round = decade * ([1, 2, 5].find((factor) => decade * factor >= least) || 10);
    const step = (round > LONG_STEPS[0] && LONG_STEPS.find((long) => long >= least)) || round;
    const first = Math.ceil(this.from / step);
    const length = Math.floor(this.to / step) - first + 1;
    return { step, times: Array.from({ length }, (_, place) => (first + place) * step) };
  }
}

/**
 * @param {number} tick
 * @param {number} step
 * @param {number} last  the latest tick, whose unit they all have
 */
function tickLabel(tick, step, last) {
  const [hours, minutes] = [Math.floor(tick / MINUTE / 60), (tick / MINUTE) % 60];
  const size = [1e9, 1e6, 1e3].find((unit) => last >= unit) || 1;
  const decimals = Math.max(Math.round(Math.log10(size)) - Math.floor(Math.log10(step)), 0);

  if (!tick) return "0";
  if (step >= MINUTE) return `${hours ? `${hours} h ` : ""}${minutes ? `${minutes} min` : ""}`;
  return `${(tick / size).toFixed(decimals)} ${exactTime(size).split(" ")[1]}`;
}

/**
 * Deep in the run, the first tick has the whole time, and the others how much later they are.
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {number} top
 * @param {number} height
 */
export function drawTicks(context, axis, top, height) {
  const { step, times } = axis.ticks();
  const [first, last] = [times[0], times[times.length - 1]];
  const isDeep = step < 1e9 && last / step >= 10 ** (MOST_TICK_DIGITS - 1);

  context.font = FONT;
  for (const tick of times) {
    const x = Math.round(axis.x(tick));
    const later = () => `+${tickLabel(tick - first, step, Math.max(step, (last - first) / 10))}`;
    const deep = () => (tick === first ? moment(tick, step) : later());

    context.fillStyle = theme.line;
    context.fillRect(x, top, 1, height);
    context.fillStyle = isDeep && tick === first ? theme.text : theme.faint;
    context.fillText(isDeep ? deep() : tickLabel(tick, step, last), x + 5, top + height / 2 + 0.5);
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
