// The mouse and the keys on the timeline. They do what they do in Perfetto.

import { Axis, GUTTER } from "./axis.js";
import { sampleAt } from "./counters.js";
import { find, followDrag, make, showTooltip, swatch } from "./dom.js";
import { counted, moment, real, shown, time } from "./format.js";
import { LEVEL_HEIGHT, ROW_PADDING, rowsBetween } from "./rows.js";
import { change, extent, jump, pan, view, windowAround, zoom } from "./state.js";
import { colourOf } from "./theme.js";
import { strips, toggleGroup } from "./timeline.js";

const ZOOM_PER_WHEEL_PIXEL = 0.003;
const ZOOM_PER_SECOND = 12;
const WINDOWS_PER_SECOND = 1.1;
/** A tap counts as a key held this long. */
const TAP_SECONDS = 0.09;
const DENSITY_ZOOM = 10;
const WHEEL_LINE_PIXELS = 30;

const scroller = find("#scroller");
const canvas = find("#timeline");

/** @type {Set<string>} */
const held = new Set();
/**
 * Where the keys zoom.
 * @type {number | null}
 */
let pointerX = null;

/** @param {MouseEvent} pointer */
function thingsAt(pointer) {
  const axis = new Axis(view.window);
  const y = pointer.clientY - canvas.getBoundingClientRect().top + scroller.scrollTop;
  /** @type {import("./rows.js").Row | undefined} */
  const row = rowsBetween(y, y)[0];
  const now = axis.timeAt(pointer.clientX);
  const strip =
    row && row.track !== undefined && pointer.clientX >= GUTTER && strips.get(row.track);
  if (!strip) return { row, now };

  const level = Math.floor(Math.max(y - row.top - ROW_PADDING, 0) / LEVEL_HEIGHT);
  return { row, now, strip, box: strip.boxAt(axis, now, level), patch: strip.patchAt(now, level) };
}

/**
 * @param {string} name
 * @param {string} rest
 */
function named(name, rest) {
  return make("span", "", swatch(colourOf(name)), make("b", "", shown(name)), `  ${rest}`);
}

/** @param {ReturnType<typeof thingsAt>} things */
function summaryOf({ row, now, strip, box, patch }) {
  const faint = (/** @type {string} */ text) => make("span", "faint", text);
  const sample = row && row.counter && sampleAt(row.counter, now);

  if (box && box.calls) {
    const calls = `${counted(box.calls, "call")}, ${time(box.sum)} in all`;
    return [named(box.name, calls), faint(`aggregated, from ${moment(box.start, 1e6)}`)];
  }
  if (box) return [named(box.name, time(box.length)), faint(`at ${moment(box.start, 1e3)}`)];
  if (strip && patch) {
    const parts = [...patch.parts].sort((a, b) => b.share - a.share);
    return [
      `About ${counted(patch.events, "event")} in ${time(strip.columnTime)}`,
      ...parts.map(({ name, share }) => named(name, `${real(Math.round(share * 1000) / 10)}%`)),
      faint("Click to zoom in"),
    ];
  }
  return sample ? [named(row.label, real(sample[1])), faint(`at ${moment(sample[0], 1e6)}`)] : [];
}

/** @param {PointerEvent} pointer */
function hover(pointer) {
  const things = thingsAt(pointer);
  const isHeading = things.row && things.row.group;

  canvas.style.cursor = things.box || isHeading ? "pointer" : things.patch ? "zoom-in" : "";
  showTooltip(pointer, pointer.buttons ? [] : summaryOf(things));
}

/** @param {MouseEvent} pointer */
function click(pointer) {
  const { row, now, box, patch } = thingsAt(pointer);

  if (row && row.group) {
    toggleGroup(row.group);
  } else if (box && row.track !== undefined) {
    const length = box.calls ? 0 : box.length;
    change({ event: { track: row.track, start: box.start, length, name: box.name } });
  } else if (patch) {
    const half = (view.window.to - view.window.from) / DENSITY_ZOOM / 2;
    jump({ window: { from: now - half, to: now + half } });
  } else {
    change({ event: null, range: null });
  }
}

/** @param {PointerEvent} press */
function startDrag(press) {
  const axis = new Axis(view.window);
  const pressed = Math.round(axis.timeAt(press.clientX));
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
        change({ range: { from: Math.min(pressed, now), to: Math.max(pressed, now) } });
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

/** @param {number} seconds */
function moveByKeys(seconds) {
  const axis = new Axis(view.window);
  const outward = Number(held.has("KeyS")) - Number(held.has("KeyW"));
  const onward = Number(held.has("KeyD")) - Number(held.has("KeyA"));

  if (outward) {
    zoom(
      ZOOM_PER_SECOND ** (outward * seconds),
      pointerX === null ? undefined : axis.timeAt(pointerX),
    );
  }
  if (onward) pan(onward * seconds * WINDOWS_PER_SECOND * (axis.to - axis.from));
  find("#tooltip").hidden = true;
}

/** @param {number} since */
function keepMoving(since) {
  requestAnimationFrame((now) => {
    if (!held.size) return;
    moveByKeys(Math.min(Math.max(now - since, 0) / 1000, TAP_SECONDS));
    keepMoving(now);
  });
}

/** @type {Record<string, () => void>} */
const COMMANDS = {
  0: () => jump({ window: extent, range: null }),
  "/": () => find("#filter").focus(),
  "?": () => find("#help").click(),
  f: () => {
    const window = view.range || (view.event && windowAround(view.event));
    if (window) jump({ window, range: null });
  },
  Escape: () =>
    change(view.event ? { event: null } : view.range ? { range: null } : { name: null }),
};

/** @param {KeyboardEvent} press */
function pressKey(press) {
  const isTaken =
    press.target instanceof HTMLInputElement || document.querySelector("dialog[open]");
  if (isTaken || press.ctrlKey || press.metaKey || press.altKey) return;

  // By position, so that the four keys are together on any layout.
  if (/^Key[WASD]$/.test(press.code) && !held.has(press.code)) {
    if (!held.size) keepMoving(performance.now());
    held.add(press.code);
    moveByKeys(TAP_SECONDS);
  } else if (press.key in COMMANDS) {
    press.preventDefault();
    COMMANDS[press.key]();
  }
}

export function startGestures() {
  for (const surface of [canvas, find("#ruler"), find("#overview")]) {
    surface.addEventListener("wheel", turnWheel, { passive: false });
  }
  for (const surface of [canvas, find("#ruler")]) {
    surface.addEventListener("pointerdown", startDrag);
    surface.addEventListener("pointermove", (pointer) => (pointerX = pointer.clientX));
    surface.addEventListener("pointerleave", (pointer) => {
      pointerX = null;
      showTooltip(pointer, []);
    });
  }
  canvas.addEventListener("pointermove", hover);
  addEventListener("keydown", pressKey);
  addEventListener("keyup", (release) => held.delete(release.code));
  addEventListener("blur", () => held.clear());

  find("#zoom-in").addEventListener("click", () => zoom(0.5));
  find("#zoom-out").addEventListener("click", () => zoom(2));
  find("#whole").addEventListener("click", COMMANDS["0"]);
}
