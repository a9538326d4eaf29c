// The rows of the timeline, from top to bottom: the tree as it is folded, pinned, hidden and moved.

import { find } from "./dom.js";
import { counted } from "./format.js";
import { view } from "./state.js";
import { trackName } from "./threads.js";
import { buildTree, nodeOf } from "./tree.js";

/**
 * @typedef {import("./tree.js").Node} Node
 *
 * @typedef {object} Row
 * @property {Node} node
 * @property {string} label
 * @property {string} note
 * @property {number} indent
 * @property {boolean} isFolded  it shows a summary of its tracks
 * @property {boolean} isPinned
 * @property {number} top
 * @property {number} height
 */

export const LEVEL_HEIGHT = 15;
export const ROW_PADDING = 2;
/** The key of the last row, which tells what is not shown. */
export const LEFT_OUT = "x0";

const LINE_HEIGHT = LEVEL_HEIGHT + 2 * ROW_PADDING;
const MARKERS_HEIGHT = 16;
const COUNTER_HEIGHT = 34;
/** Pinned rows that would take more of the screen scroll with the rest. */
const MOST_FIXED_SHARE = 0.7;

export const scroller = find("#scroller");

/** @type {Map<string, Node>} */
export const nodes = new Map();

/**
 * The levels that each row needs, by its key.
 * @type {Map<string, number>}
 */
export const levels = new Map();

/** @type {{present: Set<number> | null, markers: Node[]}} */
export const listing = {
  /** The tracks that have events to show, or null for all. */
  present: null,
  markers: [],
};

/** @type {Row[]} */
export let rows = [];

/** The first rows stay in place, and are this high together. */
export const fixed = { count: 0, height: 0 };

let root = nodeOf("", "", "");
/** @type {Map<number, Row>} */
const rowsOfTracks = new Map();
let toggled = new Set([""]);
let hidden = new Set([""]);

/** @param {Node} node */
function adopt(node) {
  nodes.set(node.key, node);
  for (const child of node.children) {
    child.parent = node;
    adopt(child);
  }
}

/** Builds the tree anew, and moves what the user has moved. */
export function rebuildTree() {
  root = buildTree();
  nodes.clear();
  adopt(root);

  for (const move of view.moved) {
    const [moving, target] = move.split("-").map((key) => nodes.get(key));
    if (!moving || !target || !moving.parent || moving.parent !== target.parent) continue;

    const siblings = moving.parent.children;
    const place = siblings.indexOf(target);
    siblings.splice(place, 0, ...siblings.splice(siblings.indexOf(moving), 1));
  }
}

export function hasHostRows() {
  return root.children.some(({ level }) => level === "host");
}

/** @param {Node} node */
export function isFolded({ key, level, startsFolded }) {
  const isAmongAll = level === view.fold || (level === "rank" && view.fold === "host");
  return (isAmongAll || !!startsFolded) !== toggled.has(key);
}

/**
 * Those of a node that are not hidden.
 * @param {Node} node
 * @returns {number[]}
 */
export function tracksShown(node) {
  if (hidden.has(node.key)) return [];
  return hidden.size && node.children.length ? node.children.flatMap(tracksShown) : node.tracks;
}

/**
 * @param {Node} node
 * @param {number} indent
 * @returns {Row}
 */
function rowOf(node, indent) {
  const { label, note } = node;
  return { node, label, note, indent, isFolded: false, isPinned: false, top: 0, height: 0 };
}

/** @param {Node} node */
function pinnedRow(node) {
  const row = { ...rowOf(node, 0), isPinned: true };
  const path = [];

  for (let outer = node.parent; outer; outer = outer.parent) path.unshift(outer.label);
  if (node.track !== undefined) return { ...row, label: trackName(node.track), note: "" };
  return { ...row, note: path.filter(Boolean).join(" \u00b7 ") };
}

/** @param {number} track */
function isPresent(track) {
  return !listing.present || listing.present.has(track) || view.event?.track === track;
}

/**
 * @param {Node} node
 * @returns {boolean}
 */
function hasContents(node) {
  if (hidden.has(node.key)) return false;
  if (node.children.length) return node.children.some(hasContents);
  return node.track === undefined || isPresent(node.track);
}

/**
 * @param {Node} node
 * @param {number} indent
 */
function addRows(node, indent) {
  if (!hasContents(node)) return;

  const row = rowOf(node, indent);

  row.isFolded = isFolded(node);
  rows.push(row);
  if (row.isFolded || !node.children.length) {
    for (const track of node.tracks) if (!rowsOfTracks.has(track)) rowsOfTracks.set(track, row);
  } else {
    for (const child of node.children) addRows(child, indent + 1);
  }
}

function addLeftOut() {
  const absent = view.where ? 0 : root.tracks.filter((track) => !isPresent(track)).length;
  const [label] = [
    view.hide.length && `Show ${counted(view.hide.length, "hidden row")}`,
    absent && `Show ${counted(absent, "track")} with no events here`,
    view.empty && "Leave out tracks with no events here",
  ].filter(Boolean);

  if (label) rows.push(rowOf(nodeOf(LEFT_OUT, label, ""), 0));
}

export function listRows() {
  const pinned = view.pin.flatMap((key) => nodes.get(key) || []);

  toggled = new Set(view.toggled);
  hidden = new Set(view.hide);
  rows = listing.markers.map((node) => rowOf(node, 0));
  rows.push(...pinned.filter(({ children }) => !children.length).map(pinnedRow));
  rowsOfTracks.clear();
  for (const row of rows) if (row.node.track !== undefined) rowsOfTracks.set(row.node.track, row);
  for (const child of root.children) addRows(child, 0);
  addLeftOut();
}

/** @param {Row} row */
function heightOf({ node, isFolded: isSummary }) {
  if (node.markers) return MARKERS_HEIGHT;
  if (node.counter) return COUNTER_HEIGHT;
  return LINE_HEIGHT + (isSummary ? 0 : ((levels.get(node.key) || 1) - 1) * LEVEL_HEIGHT);
}

/** Gives each row its place, and returns the height of them all. */
export function placeRows() {
  let top = 0;
  for (const row of rows) {
    row.top = top;
    row.height = heightOf(row);
    top += row.height;
  }

  const topOf = (/** @type {number} */ place) => (rows[place] ? rows[place].top : top);
  const markers = listing.markers.length;
  const pinned = rows.filter((row) => row.isPinned).length;
  const fits = topOf(markers + pinned) <= scroller.clientHeight * MOST_FIXED_SHARE;

  fixed.count = markers + (fits ? pinned : 0);
  fixed.height = topOf(fixed.count);
  return top;
}

/**
 * The row that shows a track: its pinned one, its own, or the summary of what is folded over it.
 * @param {number} track
 */
export function rowOfTrack(track) {
  return rowsOfTracks.get(track);
}

/**
 * Where a row is on the canvas.
 * @param {Row} row
 */
export function screenTop(row) {
  return row.top < fixed.height ? row.top : row.top - Math.round(scroller.scrollTop);
}

/**
 * The rows that scroll, and reach into a band of the canvas.
 * @param {number} top
 * @param {number} bottom
 */
export function rowsBetween(top, bottom) {
  const scrolled = Math.round(scroller.scrollTop);
  let first = fixed.count;
  for (let end = rows.length; first < end; ) {
    const middle = (first + end) >> 1;
    if (rows[middle].top + rows[middle].height > top + scrolled) end = middle;
    else first = middle + 1;
  }

  let end = first;
  while (end < rows.length && rows[end].top <= bottom + scrolled) end++;
  return rows.slice(first, end);
}

export function fixedRows() {
  return rows.slice(0, fixed.count);
}

export function scrolledRows() {
  return rowsBetween(fixed.height, scroller.clientHeight);
}

/**
 * @param {number} y  on the canvas
 * @returns {Row | undefined}
 */
export function rowAt(y) {
  if (y >= fixed.height) return rowsBetween(y, y)[0];
  return fixedRows().find(({ top, height }) => y < top + height);
}
