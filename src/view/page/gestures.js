// The mouse on the timeline. It does what it does in Perfetto.

import { Latest } from "./api.js";
import { Axis, GUTTER } from "./axis.js";
import { sampleAt } from "./counters.js";
import { find, followDrag, make, showTooltip, swatch } from "./dom.js";
import { allOf, counted, moment, real, shortName, time } from "./format.js";
import { activate } from "./gutter.js";
import { periodAt } from "./markers.js";
import { visitPeriod } from "./periods.js";
import { stripKey, strips, summedTracks } from "./pictures.js";
import { adjacent } from "./relatives.js";
import {
  LEVEL_HEIGHT,
  ROW_PADDING,
  rowAt,
  rows,
  screenTop,
  scroller,
  tracksShown,
} from "./rows.js";
import { change, jump, pan, run, view, zoom } from "./state.js";
import { colourOf } from "./theme.js";
import { choiceOf, likeTest } from "./threads.js";
import { spelt } from "./track_sets.js";

/** @typedef {import("./rows.js").Row} Row */

const ZOOM_PER_WHEEL_PIXEL = 0.003;
const DENSITY_ZOOM = 10;
const WHEEL_LINE_PIXELS = 30;

const canvas = find("#timeline");
const switchLoader = new Latest();

/** @param {MouseEvent} pointer */
function heightOf(pointer) {
  return pointer.clientY - canvas.getBoundingClientRect().top;
}

/** @param {MouseEvent} pointer */
function thingsAt(pointer) {
  const axis = new Axis(view.window);
  const row = pointer.clientX >= GUTTER ? rowAt(heightOf(pointer)) : undefined;
  const now = axis.timeAt(pointer.clientX);
  const strip = row && strips.get(stripKey(row));
  const period = row?.node.markers && periodAt(row.node.markers, now, 2 * axis.perPixel);
  if (!strip) return { row, now, period };

  const below = Math.min(heightOf(pointer) - screenTop(row), row.height - ROW_PADDING - 1);
  const level = Math.floor(Math.max(below - ROW_PADDING, 0) / LEVEL_HEIGHT);
  return { row, now, strip, box: strip.boxAt(axis, now, level), patch: strip.patchAt(now, level) };
}

/**
 * @param {string} name
 * @param {string} rest
 */
function named(name, rest) {
  return make("span", "", swatch(colourOf(name)), make("b", "", shortName(name)), `  ${rest}`);
}

/** @param {ReturnType<typeof thingsAt>} things */
function summaryOf({ row, now, strip, box, patch, period }) {
  const faint = (/** @type {string} */ text) => make("span", "faint", text);
  const sample = row?.node.counter && sampleAt(row.node.counter, now);
  if (!row) return [];

  if (period) {
    const title = make("b", "", `${row.node.markers} ${period.number}`);
    return [make("span", "", title, `  ${time(period.length)}`), faint("Click to zoom to it")];
  }
  if (box && box.calls) {
    const calls = `${counted(box.calls, "call")}, ${time(box.sum)} in all`;
    return [named(box.name, calls), faint(`aggregated, from ${moment(box.start, 1e6)}`)];
  }
  if (box) return [named(box.name, time(box.length)), faint(`at ${moment(box.start, 1e3)}`)];
  if (strip && patch) {
    const parts = [...patch.parts].sort((a, b) => b.share - a.share);
    return [
      row.isFolded
        ? `Self time of ${counted(summedTracks(row.node).length, "thread")}`
        : `About ${counted(patch.events, "event")} in ${time(strip.columnTime)}`,
      ...parts.map(({ name, share }) => named(name, `${real(Math.round(share * 1000) / 10)}%`)),
      faint(row.isFolded ? "Click to unfold" : "Click to zoom in"),
    ];
  }
  return sample ? [named(row.label, real(sample[1])), faint(`at ${moment(sample[0], 1e6)}`)] : [];
}

/** @param {Row | undefined} row */
function isHeading(row) {
  return !!row && (row.isFolded || row.node.children.length > 0);
}

/** @param {PointerEvent} pointer */
function hover(pointer) {
  const things = thingsAt(pointer);
  const canClick = things.box || things.period || isHeading(things.row);

  canvas.style.cursor = canClick ? "pointer" : things.patch ? "zoom-in" : "";
  showTooltip(pointer, pointer.buttons ? [] : summaryOf(things));
}

/**
 * Chooses the switch that gave a CPU to a task; in an estimate, the record that the task made.
 * @param {import("./tree.js").Cpu} cpu
 * @param {import("./strip.js").Box} box
 */
function chooseSwitch(cpu, box) {
  const [kind, start] = cpu.estimate
    ? ["has(args.comm)", box.start + box.length]
    : ["name == sched_switch", box.start];
  const test = allOf(likeTest(cpu, "host"), kind, `args.cpu == ${cpu.number}`);

  switchLoader.start(async (signal) => {
    const row = await adjacent(test, null, start, 1, signal);
    change({ event: row ? choiceOf(row) : null });
  });
}

/** @param {MouseEvent} pointer */
function click(pointer) {
  const { row, now, box, patch, period } = thingsAt(pointer);
  const { track, cpu, markers } = row?.node || {};

  if (row && isHeading(row)) {
    activate(row);
  } else if (period && markers) {
    visitPeriod(markers, period);
  } else if (box && cpu) {
    chooseSwitch(cpu, box);
  } else if (box && track !== undefined) {
    change({
      event: { track, start: box.start, length: box.calls ? 0 : box.length, name: box.name },
    });
  } else if (patch) {
    const half = (view.window.to - view.window.from) / DENSITY_ZOOM / 2;
    jump({ window: { from: now - half, to: now + half } });
  } else {
    change({ event: null, range: null, region: null });
  }
}

/**
 * The tracks from one row to another, or null if they are all, or none.
 * @param {Row | undefined} first
 * @param {Row | undefined} last  none is below the last row
 */
function regionOf(first, last) {
  const placeOf = (/** @type {Row | undefined} */ row) =>
    row
      ? rows.findIndex(
          ({ node, isPinned }) => node.key === row.node.key && isPinned === row.isPinned,
        )
      : rows.length;
  const [from, to] = [placeOf(first), placeOf(last)].sort((a, b) => a - b);
  const next = rows[to + 1];

  // A heading counts once all that is under it does. That takes in its tracks with no events here.
  const isOverNext = (/** @type {Row} */ { node }) => {
    let outer = next?.node.parent;
    while (outer && outer !== node) outer = outer.parent;
    return !!outer;
  };
  const whole = rows.slice(from, to + 1).filter((row) => !isOverNext(row));
  const tracks = new Set(whole.flatMap(({ node }) => tracksShown(node)));
  return tracks.size && tracks.size < run.tracks.length ? spelt([...tracks]) : null;
}

/** @param {PointerEvent} press */
function startDrag(press) {
  const axis = new Axis(view.window);
  const pressed = Math.round(axis.timeAt(press.clientX));
  const first = rowAt(heightOf(press));
  const marksAll = press.target !== canvas || !!first?.node.markers;
  const { scrollTop } = scroller;
  if (press.button > 1) return;

  followDrag(
    press,
    (event) => {
      const now = Math.round(axis.timeAt(event.clientX));
      const shift = (press.clientX - event.clientX) * axis.perPixel;

      if (press.shiftKey || press.button === 1) {
        scroller.scrollTop = scrollTop + press.clientY - event.clientY;
        change({ window: { from: axis.from + shift, to: axis.to + shift } });
      } else if (now !== pressed) {
        const range = { from: Math.min(pressed, now), to: Math.max(pressed, now) };
        change({ range, region: marksAll ? null : regionOf(first, rowAt(heightOf(event))) });
      }
    },
    (hasMoved) => {
      if (!hasMoved && press.target === canvas) click(press);
    },
  );
}

/** @param {WheelEvent} wheel */
function turnWheel(wheel) {
  const axis = new Axis(view.window);
  const unit = wheel.deltaMode ? WHEEL_LINE_PIXELS : 1;
  const isSideways = Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY);
  const pivot = wheel.target === find("#overview") ? undefined : axis.timeAt(wheel.clientX);

  if (isSideways || wheel.shiftKey) {
    pan((wheel.deltaX || wheel.deltaY) * unit * axis.perPixel);
  } else if (wheel.ctrlKey || wheel.metaKey || wheel.target !== canvas) {
    zoom(Math.exp(wheel.deltaY * unit * ZOOM_PER_WHEEL_PIXEL), pivot);
  } else {
    return;
  }
  wheel.preventDefault();
  showTooltip(wheel, []);
}

export function startGestures() {
  for (const surface of [canvas, find("#ruler"), find("#overview")]) {
    surface.addEventListener("wheel", turnWheel, { passive: false });
  }
  for (const surface of [canvas, find("#ruler")]) {
    surface.addEventListener("pointerdown", startDrag);
    surface.addEventListener("pointerleave", (pointer) => showTooltip(pointer, []));
  }
  canvas.addEventListener("pointermove", hover);
}
