// The budget of each rank, and how far it is from the usual one.

import { equality, shown } from "./format.js";

/**
 * @typedef {object} Budget  as the server sends it
 * @property {Record<string, number[]>} times  in microseconds: the span, and then its parts
 * @property {Record<string, any[]>} threads
 * @property {string[]} warnings
 * @property {string[]} [heat]
 * @property {number} from  of the first bucket
 * @property {number} bucket
 *
 * @typedef {object} Rank
 * @property {number} place  among the server's
 * @property {import("./state.js").Thread & {rank: number | null}} thread
 * @property {Record<string, number>} times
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

/** @param {Budget} budget */
export function partsOf({ times }) {
  return Object.keys(times).slice(1);
}

/**
 * Time in communication is no cause: it is where the others wait for a rank that is late. A helper
 * process, which is of no job, is like no rank.
 * @param {Budget} budget
 * @returns {Rank[]}
 */
export function ranksOf(budget) {
  const { times, threads } = budget;
  const parts = partsOf(budget);
  const isPeer = (/** @type {number} */ place) => threads.job[place] !== null;
  const medians = parts.map((part) => median(times[part].filter((_, place) => isPeer(place))));

  return times.span.map((span, place) => {
    const [rank, host, pid, tid] = [
      threads.rank[place],
      threads.host[place],
      threads.pid[place],
      threads.tid[place],
    ];
    const own = {
      place,
      thread: { rank, host, pid, tid },
      times: { span },
      distance: 0,
      cause: "",
      excess: 0,
    };

    parts.forEach((part, at) => {
      const excess = isPeer(place) ? times[part][place] - medians[at] : 0;

      /** @type {Record<string, number>} */ (own.times)[part] = times[part][place];
      own.distance += Math.abs(excess);
      if (excess > own.excess && part !== "communication")
        Object.assign(own, { cause: part, excess });
    });
    return Object.assign(own, { isOdd: own.excess > ODD_SHARE * span });
  });
}

/** @param {{rank?: number | null, pid?: number | null}} thread */
export function labelOf({ rank = null, pid = null }) {
  return rank === null ? `process ${pid === null ? shown(null) : pid}` : `rank ${rank}`;
}

/**
 * A test that the events of these ranks pass.
 * @param {Rank[]} ranks
 */
export function testOfRanks(ranks) {
  return ["rank", "pid"]
    .flatMap((field) => {
      const threads = ranks
        .map(({ thread }) => thread)
        .filter(({ rank }) => (rank === null) === (field === "pid"));
      const values = threads.map((thread) => (field === "pid" ? thread.pid : thread.rank));
      const known = values.filter((value) => value !== null);

      return [
        ...(known.length ? [`${field} in (${known.join(",")})`] : []),
        ...(known.length < values.length ? [equality(field, null)] : []),
      ];
    })
    .join(" or ");
}

/** @param {Rank["thread"]} thread */
export function keyOf({ rank, host, pid, tid }) {
  return JSON.stringify([rank, host, pid, tid]);
}
