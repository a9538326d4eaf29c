// The budget of each rank, and how far it is from the usual one.

import { shown } from "./format.js";

/**
 * @typedef {object} Budget  as the server sends it
 * @property {string[]} times  the names of the span, and then of its parts
 * @property {string[]} estimates  those that have time from aggregated rows, which the map lacks
 * @property {any[][]} ranks
 * @property {string[]} warnings
 * @property {number} from  of the first bucket
 * @property {number} bucket
 *
 * @typedef {object} Rank
 * @property {number} place  among the server's
 * @property {import("./state.js").Thread & {rank: number | null}} thread
 * @property {boolean} isPeer  a helper, or a process with no part in any phase, is like no rank
 * @property {string} heat
 * @property {Record<string, number>} times  in microseconds
 * @property {number} distance  from the median rank, over all parts
 * @property {string} cause  the part in which it is furthest above the median
 * @property {number} excess  by how much
 * @property {boolean} isOdd
 */

/** Of the span, as for a finding of diagnose. */
const ODD_SHARE = 0.05;

/** @param {number[]} values */
export function median(values) {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Time in communication is no cause: it is where the others wait for a rank that is late.
 * @param {Rank[]} peers
 * @param {string} part
 */
function compareIn(peers, part) {
  const usual = median(peers.map(({ times }) => times[part]));

  for (const rank of peers) {
    const excess = rank.times[part] - usual;

    rank.distance += Math.abs(excess);
    if (excess <= rank.excess || part === "communication") continue;
    Object.assign(rank, { cause: part, excess, isOdd: excess > ODD_SHARE * rank.times.span });
  }
}

/** @param {Budget} budget */
export function ranksOf(budget) {
  /** @type {Rank[]} */
  const ranks = budget.ranks.map(([place, rank, host, pid, tid, job, heat, ...spent]) => {
    /** @type {Record<string, number>} */
    const times = {};
    const thread = { rank, host, pid, tid };

    budget.times.forEach((name, at) => (times[name] = spent[at]));
    return {
      place,
      thread,
      isPeer: job !== null && (rank !== null || times.other < times.span),
      heat,
      times,
      distance: 0,
      cause: "",
      excess: 0,
      isOdd: false,
    };
  });
  const peers = ranks.filter(({ isPeer }) => isPeer);

  for (const part of budget.times.slice(1)) compareIn(peers, part);
  return ranks;
}

/** @param {{rank?: number | null, pid?: number | null}} thread */
export function labelOf({ rank = null, pid = null }) {
  return rank === null ? `pid ${pid === null ? shown(null) : pid}` : `rank ${rank}`;
}
