// All that the timeline can show, as a tree: hosts, ranks, threads, counters and CPUs.

import { counted, nanosecondsOf, shown } from "./format.js";
import { run } from "./state.js";
import { gpuName, hostOf, isInvented, isProfilerSpan, processName, threadName } from "./threads.js";
import { grouped } from "./track_sets.js";

/**
 * @typedef {import("./counters.js").Counter} Counter
 * @typedef {{host: string | null, number: number, estimate: boolean}} Cpu
 *
 * @typedef {object} Node
 * @property {string} key  a letter for its kind, and the number of its first track, counter or CPU
 * @property {string} label
 * @property {string} note
 * @property {Node[]} children
 * @property {number[]} tracks  its own, and all below it
 * @property {Node} [parent]
 * @property {string} [level]  "host", or "rank" also for a process without one: what fold-all folds
 * @property {boolean} [startsFolded]
 * @property {number} [track]
 * @property {Counter} [counter]
 * @property {Cpu} [cpu]
 * @property {"epoch" | "step"} [markers]
 */

/** A thread is nearly empty with at most this many events, and this share of the busiest one's
 * events and of the run's time. */
const NEARLY_EMPTY = { events: 100, share: 0.01 };
const MOST_OPEN_COUNTERS = 4;

/**
 * What is listed once the threads are drawn.
 * @type {{counters: Counter[], cpus: Cpu[]}}
 */
export const extras = { counters: [], cpus: [] };

/**
 * @param {string} key
 * @param {string} label
 * @param {string} note
 * @param {Node[]} children
 * @returns {Node}
 */
export function nodeOf(key, label, note, children = []) {
  return { key, label, note, children, tracks: children.flatMap((child) => child.tracks) };
}

/**
 * @param {number} number
 * @param {boolean} isAlone  in its process
 * @returns {Node}
 */
function threadNode(number, isAlone) {
  const track = run.tracks[number];
  const [process, thread] = [processName(track), threadName(track, isAlone)];
  const saysMore = thread && !gpuName(track) && (!isAlone || process.startsWith("process "));
  const [label, note] = saysMore ? [thread, process] : [process, thread];
  return { key: `t${number}`, label, note, children: [], tracks: [number], track: number };
}

/** @param {import("./timeline_state.js").Track} track */
function takesLittleTime(track) {
  return isProfilerSpan(track) || nanosecondsOf(track.sum_dur || 0) <= run.end * NEARLY_EMPTY.share;
}

/**
 * Gathers the nearly empty threads in one folded row, after the other threads.
 * @param {Node[]} nodes
 */
function withQuietFolded(nodes) {
  const eventsOf = (/** @type {Node} */ { tracks }) =>
    tracks.reduce((sum, track) => sum + run.tracks[track].count, 0);
  const busiest = nodes.reduce((most, node) => Math.max(most, eventsOf(node)), 0);
  const most = Math.min(NEARLY_EMPTY.events, busiest * NEARLY_EMPTY.share);

  // A rank's first thread may have few events, and yet they are its phases.
  const isQuiet = (/** @type {Node} */ node, /** @type {number} */ place) =>
    node.track !== undefined &&
    eventsOf(node) <= most &&
    takesLittleTime(run.tracks[node.track]) &&
    (run.tracks[node.track].rank === null || (place > 0 && !node.level));
  const quiet = nodes.filter(isQuiet);
  if (quiet.length < 2) return nodes;

  const label = counted(quiet.length, "nearly empty thread");
  const group = { ...nodeOf(`q${quiet[0].track}`, label, "", quiet), startsFolded: true };
  return [...nodes.filter((node, place) => !isQuiet(node, place)), group];
}

/**
 * A chart for each, under a heading for each counter that has several.
 * @param {Counter[]} counters
 * @returns {Node[]}
 */
function counterNodes(counters) {
  return [...grouped(counters, ({ test }) => test).values()].map((charts, place) => {
    const [{ number, name, thread }] = charts;
    const nodes = charts.map((counter) => {
      const key = counter.key === "value" && charts.length === 1 ? "" : shown(counter.key);
      const label = charts.length === 1 ? `${name} ${key}`.trim() : key;
      return { ...nodeOf(`c${counter.number}`, label, thread), counter };
    });
    if (nodes.length === 1) return nodes[0];
    return { ...nodeOf(`g${number}`, name, thread || "counter", nodes), startsFolded: place > 0 };
  });
}

/**
 * Its main thread, its other threads, and then its counters.
 * @param {number[]} threads
 * @param {Counter[]} counters
 */
function processNodes(threads, counters) {
  const isMain = (/** @type {number} */ at) =>
    Number(run.tracks[at].tid === run.tracks[at].pid && !gpuName(run.tracks[at]));
  const ordered = [...threads].sort((a, b) => isMain(b) - isMain(a));
  const nodes = ordered.map((number) => threadNode(number, threads.length === 1));
  const charts = counterNodes(counters);
  if (counters.length <= MOST_OPEN_COUNTERS || !threads.length) return [...nodes, ...charts];

  const group = nodeOf(`k${counters[0].number}`, counted(charts.length, "counter"), "", charts);
  return [...nodes, { ...group, startsFolded: true }];
}

/** @param {import("./api.js").Row} owner  a track or a counter */
function memberKey({ run_dir: folder, rank, process }) {
  return `${rank === null ? process : rank} ${folder}`;
}

/**
 * A rank, or a process that has none. CPU processes come first, then GPUs, then mere labels.
 * @param {number[]} threads
 * @param {Counter[]} counters
 * @param {boolean} namesHost
 * @returns {Node}
 */
function memberNode(threads, counters, namesHost) {
  const owner = threads.length ? run.tracks[threads[0]] : counters[0];
  const host = namesHost ? hostOf(owner) : "";
  const isRank = owner.rank !== null;
  const isProcess = threads.length || owner.pid;
  const label = isRank ? `rank ${owner.rank}` : isProcess ? processName(owner) : "counters";

  if (threads.length === 1 && !counters.length) {
    const [track] = threads;
    const thread = isRank ? "" : threadName(run.tracks[track], true);
    const note = thread && host ? `${thread} \u00b7 ${host}` : thread || host;
    return { key: `t${track}`, label, note, children: [], tracks: threads, track, level: "rank" };
  }

  const byProcess = grouped(threads, (number) => run.tracks[number].process);
  const charts = grouped(counters, ({ process }) => process);
  const children = [...new Set([...byProcess.keys(), ...charts.keys()])].flatMap((process) =>
    processNodes(byProcess.get(process) || [], charts.get(process) || []),
  );

  for (const child of isRank ? [] : children) {
    if (child.track === undefined) continue;
    child.label = threadName(run.tracks[child.track], false) || label;
    child.note = "";
  }

  const key = threads.length ? `r${threads[0]}` : `s${counters[0].number}`;
  return { ...nodeOf(key, label, host, withQuietFolded(children)), level: "rank" };
}

/** Ranks come in their order, and not in that of the names that an import gives their hosts. */
function threadsInOrder() {
  const kinds = run.tracks.map((track) => {
    const isLabel = track.pid === null || isInvented(track.pid);
    return isLabel ? 2 : Number(!!gpuName(track));
  });
  const ranks = run.tracks.map(({ rank }) => (rank === null ? Number.MAX_SAFE_INTEGER : rank));
  return [...run.tracks.keys()].sort((a, b) => ranks[a] - ranks[b] || kinds[a] - kinds[b] || a - b);
}

function cpuNodes() {
  const nodes = extras.cpus.map((cpu, place) => ({
    ...nodeOf(`u${place}`, `CPU ${cpu.number}`, cpu.estimate ? "estimate" : ""),
    cpu,
  }));
  return [...grouped(nodes, ({ cpu }) => cpu.host)].map(([host, children]) =>
    nodeOf(`v${children[0].key.slice(1)}`, "CPUs", host === null ? "" : shown(host), children),
  );
}

/** Hosts have headings if there are several, and one of them has several members. */
export function buildTree() {
  const threads = grouped(threadsInOrder(), (number) => memberKey(run.tracks[number]));
  const counters = grouped(extras.counters, memberKey);
  const members = [...new Set([...threads.keys(), ...counters.keys()])].map((key) => {
    const [own, charts] = [threads.get(key) || [], counters.get(key) || []];
    return { own, charts, host: hostOf(own.length ? run.tracks[own[0]] : charts[0]) };
  });
  const hosts = grouped(members, ({ host }) => host);
  const hasHeadings = hosts.size > 1 && hosts.size < members.length;
  const nodesOf = (/** @type {typeof members} */ some) =>
    withQuietFolded(some.map(({ own, charts }) => memberNode(own, charts, !hasHeadings)));
  const headings = () =>
    [...hosts].map(([host, some]) => {
      const [{ own, charts }] = some;
      const key = own.length ? `h${own[0]}` : `i${charts[0].number}`;
      const ranks = some.filter((one) => one.own.length && run.tracks[one.own[0]].rank !== null);
      const note = ranks.length ? counted(ranks.length, "rank") : "";
      return { ...nodeOf(key, host || "unknown host", note, nodesOf(some)), level: "host" };
    });

  return nodeOf("", "", "", [...cpuNodes(), ...(hasHeadings ? headings() : nodesOf(members))]);
}
