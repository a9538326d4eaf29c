// Loads the pictures of the rows that are on the screen or near it, and only those.

import { Latest, call, callTwice, query } from "./api.js";
import { loadCounters } from "./counters.js";
import { allOf } from "./format.js";
import { Matches, emphasisTest } from "./matches.js";
import { fixedRows, rowsBetween, scroller, tracksShown } from "./rows.js";
import { extent, run, view } from "./state.js";
import { Strip } from "./strip.js";
import { hasKey, isProfilerSpan, likeTest } from "./threads.js";
import { grouped, spelt } from "./track_sets.js";

/**
 * @typedef {import("./rows.js").Row} Row
 * @typedef {import("./strip.js").Grid} Grid
 * @typedef {{blurred: boolean, names: string[], strips: import("./strip.js").SentStrip[]}} Picture
 * @typedef {{name: string, parameters: import("./api.js").Parameters, keys: string[]}} Request
 */

const COLUMN_PIXELS = 2;
const MOST_COLUMNS = 2048;
const MOST_STRIPS = 128;
/** What is loaded beyond each edge, as a share of the screen, so that a move shows no gap. */
const MARGIN = 0.2;
/** While the view moves, a picture that is on its way is awaited this long. */
const PATIENCE_MS = 200;
/** The nesting of a smaller run is found before anyone could miss it. */
const QUICKLY_NESTED = { events: 1e6, files: 200 };

const loader = new Latest();

/**
 * Each row's picture, and what stands out in it, by stripKey.
 * @type {Map<string, Strip>}
 */
export const strips = new Map();
/** @type {Map<string, Matches>} */
export const matches = new Map();

/** A text for each row that was last asked for, which says all that its picture depends on. */
let asked = new Set([""]);
let awaitedSince = 0;
let isNested = false;
let noteFirstPicture = () => {};

export const firstPicture = new Promise((resolve) => (noteFirstPicture = () => resolve(null)));

function isLarge() {
  return run.events > QUICKLY_NESTED.events || run.files > QUICKLY_NESTED.files;
}

/** Each change of the run undoes its nesting. */
function isRough() {
  return isLarge() && (!isNested || view.live);
}

/** Resolves once the first picture is drawn, and the server knows the nesting of the whole run. */
export const nested = firstPicture.then(async () => {
  const sweep = async (/** @type {AbortSignal} */ signal) => {
    await query({ agg: "max:depth", limit: 1 }, signal);
  };

  if (isLarge()) await new Latest().start(sweep);
  isNested = true;
});

/** The ends of flows are arrows and not boxes, unless the filter asks for them. */
export function drawnTest() {
  return view.where || (hasKey("ph") ? "not (kind == instant and args.ph in (s, t, f))" : "");
}

/** @param {Row} row */
export function stripKey({ node, isFolded }) {
  return isFolded ? `${node.key} summary` : node.key;
}

/**
 * Columns are cut at the same times wherever the window is, so density does not shimmer in a pan.
 * @param {import("./axis.js").Axis} axis
 */
export function gridFor(axis) {
  const length = axis.to - axis.from;
  const step = Math.ceil(Math.max(axis.perPixel * COLUMN_PIXELS, (1.5 * length) / MOST_COLUMNS));
  const first = Math.floor(Math.max(axis.from - MARGIN * length, 0) / step);
  const end = Math.ceil(Math.min(axis.to + MARGIN * length, extent.to) / step);
  return { from: first * step, to: end * step, columns: end - first };
}

/**
 * The profiler's own span would fill the summary of its rank.
 * @param {import("./tree.js").Node} node
 */
export function summedTracks(node) {
  return tracksShown(node).filter(
    (track) => track === node.track || !isProfilerSpan(run.tracks[track]),
  );
}

/**
 * @param {Row[]} rows
 * @returns {Request[]}
 */
function requestsFor(rows) {
  const drawn = [...new Map(rows.map((row) => [stripKey(row), row])).values()].slice(
    0,
    MOST_STRIPS,
  );
  const common = { where: drawnTest(), version: run.version, rough: isRough() };
  const cpus = drawn.flatMap(({ node: { key, cpu } }) => (cpu ? [{ key, ...cpu }] : []));
  const ofThreads = [false, true].map((summary) => {
    const tracksOf = (/** @type {Row} */ { node }) =>
      summary ? summedTracks(node) : node.track === undefined ? [] : [node.track];
    const some = drawn.filter((row) => row.isFolded === summary && tracksOf(row).length);
    const tracks = some.map((row) => spelt(tracksOf(row))).join();
    return {
      name: "timeline",
      parameters: { ...common, summary, tracks },
      keys: some.map(stripKey),
    };
  });
  const ofCpus = [...grouped(cpus, ({ host, estimate }) => `${estimate} ${host}`).values()].map(
    (some) => ({
      name: "cpus",
      parameters: {
        where: likeTest(some[0], "host"),
        estimate: some[0].estimate,
        cpus: some.map(({ number }) => number).join(),
      },
      keys: some.map(({ key }) => key),
    }),
  );

  return [...ofThreads, ...ofCpus].filter(({ keys }) => keys.length);
}

/**
 * A rough picture is not worth sharpening, since the nested one will replace it.
 * @param {Request} request
 * @param {Grid} grid
 * @param {AbortSignal} signal
 * @param {(key: string, strip: Strip) => void} take
 * @param {() => void} onPicture
 */
async function load({ name, parameters, keys }, grid, signal, take, onPicture) {
  const takeAll = (/** @type {Picture} */ picture) => {
    picture.strips.forEach((sent, place) =>
      take(keys[place], new Strip(sent, picture.names, grid)),
    );
    onPicture();
  };

  if (isRough()) takeAll(await call(name, { ...parameters, ...grid }, signal));
  else await callTwice(name, { ...parameters, ...grid }, signal, takeAll);
}

/**
 * The same rows, with only what stands out. Their levels do not matter.
 * @param {Request[]} requests
 */
function matchRequestsFor(requests) {
  const test = emphasisTest();

  return requests
    .filter(({ name }) => test && name === "timeline")
    .map((request) => ({
      ...request,
      parameters: { ...request.parameters, where: allOf(drawnTest(), test), rough: true },
    }));
}

/**
 * @param {Map<string, unknown>} loaded
 * @param {Request[]} requests
 */
function dropOthers(loaded, requests) {
  const wanted = new Set(requests.flatMap(({ keys }) => keys));
  for (const key of loaded.keys()) if (!wanted.has(key)) loaded.delete(key);
}

/**
 * @param {import("./axis.js").Axis} axis
 * @param {() => void} onChange  called when something has come, or when this is to be called again
 */
export function loadPictures(axis, onChange) {
  const margin = scroller.clientHeight * MARGIN;
  const near = [...fixedRows(), ...rowsBetween(-margin, scroller.clientHeight + margin)];
  const charts = [...new Set(near.flatMap(({ node }) => node.counter || []))];
  const grid = gridFor(axis);
  const requests = requestsFor(near);
  const matchRequests = matchRequestsFor(requests);
  const common = JSON.stringify([
    grid,
    run.version,
    isRough(),
    drawnTest(),
    emphasisTest(),
    view.hide,
  ]);
  const keys = [...requests.flatMap((one) => one.keys), ...charts.map(({ number }) => number)];
  const wanted = keys.map((key) => key + common);
  const onPicture = () => {
    awaitedSince = 0;
    onChange();
    noteFirstPicture();
  };

  if (!requests.length) noteFirstPicture();
  if (wanted.every((one) => asked.has(one))) return;
  if (awaitedSince && performance.now() - awaitedSince < PATIENCE_MS) {
    onChange();
    return;
  }
  asked = new Set(wanted);
  awaitedSince = performance.now();
  dropOthers(strips, requests);
  dropOthers(matches, matchRequests);
  loader.start(async (signal) => {
    await Promise.all([
      ...requests.map((one) => load(one, grid, signal, strips.set.bind(strips), onPicture)),
      ...matchRequests.map((one) =>
        load(one, grid, signal, (key, strip) => matches.set(key, new Matches(strip)), onChange),
      ),
      loadCounters(charts, grid, signal).then(onChange),
    ]);
  });
}

/** Makes the next call load all again. */
export function forgetPictures() {
  asked.clear();
}
