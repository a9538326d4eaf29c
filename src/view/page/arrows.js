// Draws links: those of the chosen event, and faintly all that are in sight if they are few.

import { Latest, pause } from "./api.js";
import { GUTTER } from "./axis.js";
import { find } from "./dom.js";
import { findLinks, hasLinks, linksOf } from "./links.js";
import { stripKey, strips } from "./pictures.js";
import { LEVEL_HEIGHT, ROW_PADDING, fixed, rowOfTrack, screenTop } from "./rows.js";
import { run, view } from "./state.js";
import { theme } from "./theme.js";

/**
 * @typedef {import("./links.js").Link} Link
 * @typedef {{loader: Latest, asked: string, links: Link[] | null}} LinkSet  null: too many
 * @typedef {import("./axis.js").Axis} Axis
 */

const DELAY_MS = 100;
const HEAD = { length: 7, angle: 0.4 };
const MOST_BEND = 60;
/** Seen on light, on dark, and on every box. */
const FAINT_COLOUR = "#6f798c";

/** @type {LinkSet[]} */
const [inSight, ofChoice] = [0, 1].map(() => ({ loader: new Latest(), asked: "", links: [] }));

/**
 * @param {LinkSet} set
 * @param {unknown} subject
 * @param {(signal: AbortSignal) => Promise<Link[] | null>} findThem
 * @param {() => void} redraw
 */
function load(set, subject, findThem, redraw) {
  const wanted = JSON.stringify([subject, run.version]);
  if (set.asked === wanted) return;

  set.asked = wanted;
  set.loader.start(async (signal) => {
    set.links = await findThem(signal);
    redraw();
  });
}

/**
 * @param {import("./rows.js").Row[]} visible
 * @param {() => void} redraw
 */
export function loadArrows(visible, redraw) {
  const { event, window } = view;
  const tracks = visible.flatMap(({ node, isFolded }) => (isFolded ? [] : (node.track ?? [])));
  const findInSight = async (/** @type {AbortSignal} */ signal) => {
    await pause(DELAY_MS, signal);
    return tracks.length && !view.where ? findLinks(tracks, window, signal) : [];
  };

  if (!hasLinks()) return;
  load(inSight, [tracks, window, view.where], findInSight, redraw);
  load(ofChoice, event, async (signal) => (event ? linksOf(event, signal) : []), redraw);
}

/**
 * On its event, or else on the innermost one at its time.
 * @param {import("./links.js").End} end
 * @param {Axis} axis
 */
function pointOf({ track, time, event }, axis) {
  const row = rowOfTrack(track);
  if (!row) return null;

  const strip = strips.get(stripKey(row));
  const holds = (/** @type {import("./strip.js").Box} */ box) =>
    box.start <= time && time < box.start + box.length && box.name !== "message";
  const box = (event && strip?.boxOf(event)) || strip?.boxes.filter(holds).pop();
  const y = screenTop(row) + ROW_PADDING + ((box ? box.level : 0) + 0.5) * LEVEL_HEIGHT;

  // An end that has scrolled under the pinned rows is not on one of them.
  return { x: axis.x(time), y: row.top < fixed.height ? y : Math.max(y, fixed.height) };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {Link} link
 */
function drawArrow(context, axis, link) {
  const [from, to] = [pointOf(link.from, axis), pointOf(link.to, axis)];
  if (!from || !to) return;

  // A message goes straight, as in Paraver.
  const bend = link.kind === "message" ? 0 : Math.min(Math.abs(to.x - from.x) / 2, MOST_BEND);
  const heading = bend > HEAD.length ? 0 : Math.atan2(to.y - from.y, to.x - from.x);

  context.beginPath();
  context.moveTo(from.x, from.y);
  context.bezierCurveTo(from.x + bend, from.y, to.x - bend, to.y, to.x, to.y);
  context.stroke();
  context.beginPath();
  context.moveTo(to.x, to.y);
  for (const angle of [heading - HEAD.angle, heading + HEAD.angle])
    context.lineTo(to.x - HEAD.length * Math.cos(angle), to.y - HEAD.length * Math.sin(angle));
  context.fill();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {Link[]} links
 * @param {string} colour
 * @param {number} lineWidth
 */
function drawAll(context, axis, links, colour, lineWidth) {
  Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth });
  for (const link of links) drawArrow(context, axis, link);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Axis} axis
 * @param {number} height
 */
export function drawArrows(context, axis, height) {
  const bold = ofChoice.links || [];

  find("#crowded").hidden = !!inSight.links || bold.length > 0;
  context.save();
  context.beginPath();
  context.rect(GUTTER, 0, axis.width, height);
  context.clip();

  context.globalAlpha = bold.length ? 0.4 : 0.9;
  drawAll(context, axis, inSight.links || [], FAINT_COLOUR, 1);

  // An outline sets them off from the boxes.
  context.globalAlpha = 1;
  drawAll(context, axis, bold, theme.page, 3);
  drawAll(context, axis, bold, theme.text, 1.5);
  context.restore();
}
