// The run's threads: which track an event is on, and what a track is called.

import { allOf, equality, nanosecondsOf, shown } from "./format.js";
import { run } from "./state.js";
import { grouped } from "./track_sets.js";

/**
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./timeline_state.js").Track} Track
 * @typedef {import("./timeline_state.js").Choice} Choice
 */

export const THREAD_FIELDS = "run_dir,rank,host,pid,tid";
/** What choiceOf needs. */
export const EVENT_FIELDS = `name,cat,kind,start,dur,${THREAD_FIELDS}`;

/** The categories of GPU work and of its launches, if the run has both; and the fields that tie
 * the two together. */
export const gpu = { work: new Set([""]), launches: new Set([""]), correlations: new Set([""]) };

/**
 * Made when it is first needed, which is after the first picture.
 * @type {Map<string, number[]> | null}
 */
let numbers = null;
/**
 * By kind, and then by process; those of threads by tid and process.
 * @type {Record<string, Map<string, string>>}
 */
const labels = { process_name: new Map(), process_labels: new Map(), thread_name: new Map() };
/** @type {Set<string | null>} */
let gpuProcesses = new Set();
/** @type {Set<string>} */
let keys = new Set();

/** @param {Row} thread */
function keyOf({ host, pid, tid }) {
  return `${pid} ${tid} ${host}`;
}

export function learnThreads() {
  const [work, launches, annotations] = ["work", "launch", "annotation"].map((part) =>
    run.gpuCategories.filter((entry) => entry[2] === part),
  );

  numbers = null;
  keys = new Set(run.keys.flatMap((row) => Object.values(row)));
  gpu.work = new Set(work.map(([, cat]) => cat));
  gpu.launches = new Set(launches.map(([, cat]) => cat));
  gpu.correlations = new Set(work.map(([, , , field]) => field));
  gpuProcesses = new Set([...work, ...annotations].map(([process]) => process));
  for (const [process] of launches) gpuProcesses.delete(process);

  for (const [process, tid, kind, label] of run.labels) {
    const key = kind === "thread_name" ? `${tid} ${process}` : String(process);
    if (label && !/^Rank \d+$/.test(label)) labels[kind].set(key, shown(label.trim()));
  }
}

/**
 * Whether some record of the run has this argument.
 * @param {string} key
 */
export function hasKey(key) {
  return keys.has(key);
}

/** @param {Row} row  with host, pid and tid; and rank and run_dir, where those alone may repeat */
export function trackOf(row) {
  const agrees = (/** @type {Row} */ track) =>
    ["rank", "run_dir"].every((field) => !(field in row) || row[field] === track[field]);

  if (!numbers) numbers = grouped(run.tracks.keys(), (number) => keyOf(run.tracks[number]));
  return (numbers.get(keyOf(row)) || []).find((number) => agrees(run.tracks[number]));
}

/**
 * @param {Row} row  with EVENT_FIELDS
 * @returns {Choice | null}
 */
export function choiceOf(row) {
  const track = trackOf(row);
  const length = row.kind === "aggregated" ? 0 : nanosecondsOf(row.dur);
  if (track === undefined) return null;
  return { track, start: nanosecondsOf(row.start), length, name: row.name };
}

/**
 * Selects the events or the samples that agree with a row in some fields.
 * @param {Row} row
 * @param {string} fields
 */
export function likeTest(row, fields = THREAD_FIELDS) {
  return allOf(...fields.split(",").map((field) => equality(field, row[field])));
}

/** @param {number | null} id */
export function isInvented(id) {
  return id !== null && id >= run.firstInventedId && id < run.firstInventedId + run.inventedIds;
}

/**
 * PyTorch puts one span over all of a profile, in a process that is a mere label.
 * @param {Track} track
 */
export function isProfilerSpan({ pid, count }) {
  return isInvented(pid) && count === 1;
}

/** Leaves out that span, which would lead every table of time. Empty if the run has none. */
export function withoutProfilerSpan() {
  const isPyTorchs = (/** @type {Track} */ track) =>
    isProfilerSpan(track) && threadName(track, true) === "PyTorch Profiler";
  return run.tracks.some(isPyTorchs) ? "not (cat == Trace)" : "";
}

/**
 * Empty if it is unknown. An import makes one up for a rank, or once added the rank to it.
 * @param {Row} track
 */
export function hostOf({ host, rank }) {
  const ending = `/rank${rank}`;
  if (host === null) return "";
  return shown(`/${host}`.endsWith(ending) ? host.slice(0, -ending.length) : host);
}

/**
 * Empty unless the process is a GPU.
 * @param {Row} track
 */
export function gpuName({ process, pid }) {
  const label = labels.process_labels.get(String(process));
  if (label && /^GPU \d+$/.test(label)) return label;
  return gpuProcesses.has(process) && !isInvented(pid) && pid !== null ? `GPU ${pid}` : "";
}

/** @param {Row} track */
export function processName(track) {
  const name = labels.process_name.get(String(track.process));
  if (track.pid === null) return name || "events";
  return gpuName(track) || (isInvented(track.pid) && name) || `${name || "process"} ${track.pid}`;
}

/**
 * Empty if the process says it all.
 * @param {Track} track
 * @param {boolean} isAlone  in its process
 */
export function threadName(track, isAlone) {
  const name = labels.thread_name.get(`${track.tid} ${track.process}`);
  if (name || track.tid === null || isInvented(track.tid)) return name || "";
  if (gpuName(track)) return track.tid < 0 ? "device" : `stream ${track.tid}`;
  return isAlone ? "" : `thread ${track.tid}`;
}

/**
 * A track's whole name, for where its headings are not seen.
 * @param {number} number
 */
export function trackName(number) {
  const track = run.tracks[number];
  const isAlone = [run.tracks[number - 1], run.tracks[number + 1]].every(
    (other) => !other || other.process !== track.process,
  );
  const rank = track.rank === null ? "" : `rank ${track.rank}`;
  return [rank, processName(track), threadName(track, isAlone)].filter(Boolean).join(" \u00b7 ");
}
