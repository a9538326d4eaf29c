// The labels of the rows, with which they are folded, pinned, hidden and moved.

import { GUTTER, fitGutter } from "./axis.js";
import { describeScale } from "./counters.js";
import { find, followDrag, make } from "./dom.js";
import { LEFT_OUT, fixed, hasHostRows, nodes, rowAt, rows, screenTop, scroller } from "./rows.js";
import { change, jump, view } from "./state.js";
import { FONT } from "./theme.js";

/** @typedef {import("./rows.js").Row} Row */

const INDENT = 10;
const MEASURED_ROWS = 200;
/** Beside a label: the triangle, and the gaps. */
const LABEL_MARGIN = 36;

const gutter = find("#gutter");

/**
 * By what they say, so that one keeps the focus and the pointer while rows come and go.
 * @type {Map<string, HTMLElement>}
 */
let labels = new Map();

/**
 * @param {string[]} keys
 * @param {string} key
 */
export function flipped(keys, key) {
  return keys.includes(key) ? keys.filter((other) => other !== key) : [...keys, key];
}

/** @param {Row} row */
function canFold({ node, isPinned }) {
  return !isPinned && (node.children.length > 0 || node.track !== undefined);
}

/** @param {Row} row */
export function activate(row) {
  if (row.node.key === LEFT_OUT) change(view.hide.length ? { hide: [] } : { empty: !view.empty });
  else if (canFold(row)) change({ toggled: flipped(view.toggled, row.node.key) });
}

/** Folds all ranks, then all hosts, and then nothing. */
export function foldAll() {
  const next = view.fold === "rank" && hasHostRows() ? "host" : "";
  change({ fold: view.fold ? next : "rank", toggled: [] });
}

/**
 * The row whose place a dragged one would take: a sibling, or another pinned row.
 * @param {Row} dragged
 * @param {PointerEvent} pointer
 */
function targetOf(dragged, pointer) {
  const under = rowAt(pointer.clientY - scroller.getBoundingClientRect().top);
  let node = under && under.isPinned === dragged.isPinned ? under.node : undefined;

  while (node && !dragged.isPinned && node.parent !== dragged.node.parent) node = node.parent;
  return node === dragged.node ? undefined : node;
}

/**
 * @param {Row} row
 * @param {string} target
 */
function move({ node: { key }, isPinned }, target) {
  const pin = view.pin.filter((other) => other !== key);

  pin.splice(view.pin.indexOf(target), 0, key);
  change(isPinned ? { pin } : { moved: [...view.moved, `${key}-${target}`] });
}

/**
 * @param {PointerEvent} press
 * @param {Row} row
 */
function startMove(press, row) {
  let target = "";
  const mark = () => {
    for (const label of labels.values())
      label.classList.toggle("target", label.dataset.key === target);
  };

  followDrag(
    press,
    (pointer) => {
      target = targetOf(row, pointer)?.key || "";
      mark();
    },
    (hasMoved) => {
      if (target) move(row, target);
      if (!hasMoved) activate(row);
      target = "";
      mark();
    },
  );
}

/**
 * @param {string} kind
 * @param {string} title
 * @param {() => void} action
 */
function tool(kind, title, action) {
  const button = Object.assign(make("button", kind), { title, onclick: action });
  button.setAttribute("aria-label", title);
  return button;
}

/** @param {Row} row */
function toolsOf({ node: { key, children }, isPinned }) {
  const isPinnedNow = view.pin.includes(key);
  const pin = tool("pin", isPinnedNow ? "Unpin" : "Pin to the top", () =>
    change({ pin: flipped(view.pin, key) }),
  );
  const hide = tool("hide", "Hide", () => jump({ hide: flipped(view.hide, key) }));

  pin.setAttribute("aria-pressed", String(isPinnedNow));
  return nodes.has(key) ? [...(children.length ? [] : [pin]), ...(isPinned ? [] : [hide])] : [];
}

/**
 * @param {Row} row
 * @param {string} note
 */
function labelOf(row, note) {
  const { node } = row;
  const name = make("button", "name", make("span", "", row.label), " ", make("small", "", note));
  const label = make("div", "row", name, ...toolsOf(row));

  label.dataset.key = node.key;
  label.classList.toggle("heading", node.children.length > 0 || !!node.level);
  label.classList.toggle("leaf", !node.children.length);
  label.classList.toggle("markers", !!node.markers);
  label.classList.toggle("wide", node.key === LEFT_OUT);
  label.style.paddingLeft = `${row.indent * INDENT}px`;
  name.title = `${row.label} ${note}`.trim();
  if (canFold(row)) name.setAttribute("aria-expanded", String(!row.isFolded));

  // A click of the mouse ends a drag that did not move. This one is of the keyboard.
  name.addEventListener("click", (click) => click.detail || activate(row));
  name.addEventListener("pointerdown", (press) => press.button || startMove(press, row));
  return label;
}

/**
 * The first row in sight names its heading, which has scrolled away.
 * @param {Row} row
 * @param {boolean} isFirst
 */
function noteOf({ node, note, isPinned }, isFirst) {
  const heading = isFirst && !isPinned && node.parent?.label;
  const parts = [heading, note, node.counter && describeScale(node.counter)];
  return parts.filter(Boolean).join(" \u00b7 ");
}

/** @param {Row[]} visible */
export function showLabels(visible) {
  const shown = new Map();
  const first = visible.find(({ top }) => top >= fixed.height);

  for (const row of visible) {
    const { key } = row.node;
    const note = noteOf(row, row === first);
    const says = [key, row.label, note, row.isFolded, row.isPinned, view.pin.includes(key)].join();
    const label = labels.get(says) || gutter.appendChild(labelOf(row, note));
    const isFixed = row.top < fixed.height;

    // The label of a tall row stays in sight.
    const top = screenTop(row);
    const hiddenHeight = isFixed ? 0 : Math.max(Math.min(fixed.height - top, row.height - 19), 0);

    label.classList.toggle("fixed", isFixed);
    label.style.top = `${top + hiddenHeight}px`;
    label.style.height = `${row.height - hiddenHeight}px`;
    shown.set(says, label);
  }
  for (const [says, label] of labels) if (!shown.has(says)) label.remove();
  labels = shown;
  find("#fold").setAttribute("aria-pressed", String(!!view.fold));
}

/** After the tree has changed, since each label holds its node. */
export function forgetLabels() {
  gutter.replaceChildren();
  labels.clear();
}

/** @param {string} key */
export function flashLabel(key) {
  if (matchMedia("(prefers-reduced-motion)").matches) return;
  for (const label of labels.values()) {
    if (label.dataset.key === key) label.animate({ background: ["#f5c542", "transparent"] }, 1200);
  }
}

/** Widens the gutter to suit the first labels. */
export function measureLabels() {
  const pen = /** @type {CanvasRenderingContext2D} */ (make("canvas", "").getContext("2d"));

  pen.font = `600 ${FONT}`;
  fitGutter(
    rows
      .slice(0, MEASURED_ROWS)
      .filter(({ node }) => node.key !== LEFT_OUT)
      .map(({ label, indent }) => pen.measureText(label).width + indent * INDENT + LABEL_MARGIN),
  );
}

export function startGutter() {
  find("#fold").addEventListener("click", foldAll);
  find("#grip").addEventListener("dblclick", () => change({ gutter: 0 }));
  find("#grip").addEventListener("pointerdown", (press) => {
    const width = GUTTER;
    followDrag(
      press,
      ({ clientX }) => change({ gutter: Math.max(Math.round(width + clientX - press.clientX), 1) }),
      () => {},
    );
  });
}
