// The flame graph: time by call path, outermost first, or the callers of one name.

import { recall } from "./api.js";
import { find, make, showTooltip, swatch } from "./dom.js";
import { bytes, counted, quoted, real, shortName, shown, time } from "./format.js";
import { remark, sentence } from "./remarks.js";
import { clippedSelection, jump, view } from "./state.js";
import { actionButton } from "./table.js";
import { OTHER_COLOUR, colourOf } from "./theme.js";
import { visitSlowest, visitor } from "./visit.js";

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {Frame | undefined} parent
 * @property {Frame[]} children
 * @property {number} count
 * @property {number} total
 * @property {number} self
 * @property {number} width  more than the total where its children overlap
 * @property {number} size
 */

const FRAME_HEIGHT = 18;
/** Of the graph's width. A narrower frame shows once its parent is zoomed into. */
const LEAST_SHARE = 0.001;
/** It spans the recording, holds nothing, and would be most of the graph. */
const PROFILERS_OWN = /^PyTorch Profiler \(\d+\)$/;

const body = find("#flame .body");

/** @param {[number, string, number, number, number, number, number][]} sent */
function rootOf(sent) {
  /** @type {Frame[]} */
  const frames = [];

  for (const [above, name, count, total, self, width, size] of sent) {
    const frame = { name, parent: frames[above], children: [], count, total, self, width, size };
    if (frame.parent && !above && PROFILERS_OWN.test(name)) frames[0].width -= width;
    else if (frame.parent) frame.parent.children.push(frame);
    frames.push(frame);
  }
  for (const { children } of frames) children.sort((a, b) => b.width - a.width);
  return frames[0];
}

/**
 * The frames from the root to this one.
 * @param {Frame} frame
 * @returns {Frame[]}
 */
function lineOf(frame) {
  return [...(frame.parent ? lineOf(frame.parent) : []), frame];
}

/** @param {Frame} frame */
function pathOf(frame) {
  return lineOf(frame)
    .slice(1)
    .map(({ name }) => name);
}

/** @param {Frame} frame */
function summaryOf(frame) {
  const share = `${real((100 * frame.width) / lineOf(frame)[0].width)}% of all`;
  const self = view.callers === null && !view.where ? `, ${time(frame.self)} self` : "";
  if (!frame.parent) return [`${time(frame.width)} over all threads`];

  return [
    make("span", "", swatch(colourOf(frame.name)), make("b", "", shown(frame.name))),
    `${time(frame.total || frame.width)}, ${share}`,
    ...(frame.count ? [`${counted(frame.count, "call")}${self}`] : []),
    ...(frame.size ? [bytes(frame.size)] : []),
  ];
}

/**
 * @param {Frame} frame
 * @param {number} level
 * @param {number} left  a share of the graph's width, as is the next
 * @param {number} width
 */
function boxOf(frame, level, left, width) {
  const label = `${frame.parent ? shortName(frame.name) : "all"} ${time(frame.width)}`;
  const box = make("button", "", label);

  Object.assign(box.style, {
    top: `${level * FRAME_HEIGHT}px`,
    left: `${100 * left}%`,
    width: `${100 * width}%`,
    background: frame.parent ? colourOf(frame.name) : OTHER_COLOUR,
  });
  box.addEventListener("click", () => jump({ frame: pathOf(frame) }));
  box.addEventListener("pointermove", (pointer) => showTooltip(pointer, summaryOf(frame)));
  return box;
}

/** @param {Frame} zoomed */
function graphOf(zoomed) {
  const boxes = lineOf(zoomed)
    .slice(0, -1)
    .map((frame, level) => boxOf(frame, level, 0, 1));
  const graph = Object.assign(make("div", ""), { id: "frames" });
  const pending = [{ frame: zoomed, level: boxes.length, left: 0 }];

  for (const box of boxes) box.className = "outer";
  for (const { frame, level, left } of pending) {
    let next = left;

    boxes.push(boxOf(frame, level, left, frame.width / zoomed.width));
    graph.style.height = `${(level + 1) * FRAME_HEIGHT}px`;
    for (const child of frame.children) {
      const share = child.width / zoomed.width;
      if (share >= LEAST_SHARE) pending.push({ frame: child, level: level + 1, left: next });
      next += share;
    }
  }
  graph.append(...boxes);
  return graph;
}

/**
 * The test that an event's stack ends in these names, or is all of them. It is a pattern, since one
 * name stands for all of a profiler's steps.
 * @param {string[]} path
 * @param {boolean} isWhole
 */
function stackTest(path, isWhole) {
  const literal = path.join(";").replace(/[\\^$.|?*+()[{]/g, "\\$&");
  const pattern = literal.replace(/ProfilerStep#N/g, "ProfilerStep#[0-9]+");
  return `stack ~ ${quoted(`${isWhole ? "^" : "(^|;)"}${pattern}$`)}`;
}

/** @param {Frame} frame */
function visit(frame) {
  const test = stackTest(
    view.callers === null ? pathOf(frame) : [frame.name],
    view.callers === null,
  );
  visitor.start((signal) => visitSlowest(clippedSelection(), test, signal));
}

/**
 * @param {Frame} zoomed
 * @param {boolean} hasGpu
 */
function showTools(zoomed, hasGpu) {
  const isOn = view.callers !== null;
  const name = isOn ? view.callers : zoomed.parent ? zoomed.name : view.name;
  const toggle = () => jump({ callers: isOn ? null : name, frame: [] });

  find("#flame-tools").replaceChildren(
    hasGpu && !isOn ? actionButton("GPU time", () => jump({ gpu: !view.gpu }), view.gpu) : "",
    name === null ? "" : actionButton(`Callers of ${shortName(name)}`, toggle, isOn),
    zoomed.parent ? actionButton("Show the slowest", () => visit(zoomed)) : "",
  );
}

/**
 * As far along the path as there are frames with any time.
 * @param {Frame} frame
 * @param {string[]} path
 * @returns {Frame}
 */
function frameAt(frame, [name, ...rest]) {
  const child = frame.children.find((one) => one.name === name && one.width);
  return child ? frameAt(child, rest) : frame;
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const kind =
    view.callers === null
      ? { gpu: view.gpu }
      : { callers: true, also: stackTest([view.callers], false) };
  const reply = await recall("flame", { ...clippedSelection(), ...kind }, signal);
  const zoomed = frameAt(rootOf(reply.frames), view.frame);
  const omitted = `The narrowest ${counted(reply.omitted, "path")} are left out.`;

  showTools(zoomed, view.gpu || reply.leavesOutGpu);
  find("#tooltip").hidden = true;
  body.replaceChildren(
    zoomed.width ? graphOf(zoomed) : remark("No event takes any time here."),
    reply.omitted ? remark(omitted) : "",
    ...reply.warnings.map(sentence),
  );
  body.scrollTop = (lineOf(zoomed).length - 2) * FRAME_HEIGHT;
}

body.addEventListener("pointerout", (pointer) => showTooltip(pointer, []));

/** @type {import("./panels.js").Panel} */
export const FLAME = {
  subject: "time by call path in",
  settings: () => [view.frame, view.gpu, view.callers, view.name],
  load,
};
