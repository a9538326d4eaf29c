// The keys and the buttons of the timeline. Those that Perfetto has do what they do there.

import { Axis } from "./axis.js";
import { find } from "./dom.js";
import { foldAll } from "./gutter.js";
import { goToPeriod } from "./periods.js";
import { stepTo } from "./place.js";
import { Queue } from "./queue.js";
import { relativeOf } from "./relatives.js";
import { focusSearch, stepThroughMatches } from "./search.js";
import { change, extent, jump, pan, view, windowAround, zoom } from "./state.js";

const ZOOM_PER_SECOND = 12;
const WINDOWS_PER_SECOND = 1.1;
/** A tap counts as a key held this long. */
const TAP_SECONDS = 0.09;

const walks = new Queue();

/** @type {Set<string>} */
const held = new Set();
/**
 * Where the keys zoom.
 * @type {number | null}
 */
let pointerX = null;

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

/**
 * The presses of a key that is held down do not pile up.
 * @param {KeyboardEvent} press
 */
function walk({ key, repeat }) {
  if (repeat && walks.length) return;
  walks.add(async (signal) => {
    if (view.event) stepTo(await relativeOf(view.event, key, signal));
  });
}

function clearOne() {
  if (view.event) change({ event: null });
  else if (view.range) change({ range: null, region: null });
  else change(view.search ? { search: "" } : { name: null, cat: null });
}

/** @type {Record<string, () => void>} */
const COMMANDS = {
  0: () => jump({ window: extent, range: null, region: null }),
  "/": () => find("#filter").focus(),
  "?": () => find("#help").click(),
  f: () => {
    const window = view.range || (view.event && windowAround(view.event));
    if (window) jump({ window, range: null, region: null });
  },
  c: foldAll,
  ".": () => goToPeriod("step", "next"),
  ",": () => goToPeriod("step", "previous"),
  m: () => goToPeriod("step", "slowest"),
  ">": () => goToPeriod("epoch", "next"),
  "<": () => goToPeriod("epoch", "previous"),
  M: () => goToPeriod("epoch", "slowest"),
  Escape: clearOne,
};

/**
 * @param {KeyboardEvent} press
 * @returns {(() => void) | undefined}
 */
function commandOf(press) {
  const { key, target } = press;
  const isIn = (/** @type {string} */ places) =>
    target instanceof Element && !!target.closest(places);

  // In the search box, Ctrl+F is the browser's own.
  if (press.ctrlKey || press.metaKey)
    return key === "f" && !isIn("#find") ? focusSearch : undefined;
  if (press.altKey || isIn("input, textarea, select")) return undefined;
  if (key.startsWith("Arrow")) return view.event ? () => walk(press) : undefined;
  if (key === "Enter" && view.search && !isIn("button, summary, [tabindex]:not(#scroller)"))
    return () => stepThroughMatches(press.shiftKey ? -1 : 1);

  // By position, so that the four keys are together on any layout.
  if (!/^Key[WASD]$/.test(press.code)) return COMMANDS[key];
  return () => {
    if (held.has(press.code)) return;
    if (!held.size) keepMoving(performance.now());
    held.add(press.code);
    moveByKeys(TAP_SECONDS);
  };
}

/** @param {KeyboardEvent} press */
function pressKey(press) {
  const command =
    !press.defaultPrevented && !document.querySelector("dialog[open]") && commandOf(press);
  if (!command) return;

  press.preventDefault();
  command();
}

export function startKeys() {
  for (const surface of [find("#timeline"), find("#ruler")]) {
    surface.addEventListener("pointermove", (pointer) => (pointerX = pointer.clientX));
    surface.addEventListener("pointerleave", () => (pointerX = null));
  }
  addEventListener("keydown", pressKey);
  addEventListener("keyup", (release) => held.delete(release.code));
  addEventListener("blur", () => held.clear());

  find("#zoom-in").addEventListener("click", () => zoom(0.5));
  find("#zoom-out").addEventListener("click", () => zoom(2));
  find("#whole").addEventListener("click", COMMANDS["0"]);
}
