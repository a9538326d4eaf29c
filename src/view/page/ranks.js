// Time by rank: the budget of each rank's main thread, as a heat map and as a table.

import { recall } from "./api.js";
import { labelOf, ranksOf } from "./budget.js";
import { find, make, swatch } from "./dom.js";
import { count, counted } from "./format.js";
import { drawHeat, partColour, room } from "./heat.js";
import { remark, sentence } from "./remarks.js";
import { clippedSelection, extent, run, scope, view } from "./state.js";
import { chosenSort, tableOf, timeCell } from "./table.js";
import { hostOf } from "./timeline_start.js";
import { goToThread } from "./visit.js";

/**
 * @typedef {import("./budget.js").Budget} Budget
 * @typedef {import("./budget.js").Rank} Rank
 * @typedef {import("./table.js").Column} Column
 */

const MOST_ROWS = 100;

/**
 * @param {Rank[]} ranks  in the order of their numbers
 * @param {string} sort
 */
function sorted(ranks, sort) {
  const size = (/** @type {Rank} */ rank) =>
    sort ? rank.times[sort] : Number(rank.isOdd) * rank.excess;
  return sort === "rank" ? ranks : [...ranks].sort((a, b) => size(b) - size(a));
}

/**
 * @param {string[]} parts
 * @param {string[]} estimates
 * @param {Rank[]} ranks
 * @returns {Column[]}
 */
function columnsOf(parts, estimates, ranks) {
  const hasHosts = new Set(ranks.map(({ thread }) => hostOf(thread))).size > 1;
  const odd = (/** @type {import("./api.js").Row} */ { isOdd, excess, cause }) =>
    isOdd ? make("span", "odd", `+${timeCell(excess)} ${cause}`) : "";

  return [
    {
      title: "rank",
      style: "text",
      sort: "rank",
      show: ({ thread }) => labelOf(thread).replace("rank ", ""),
    },
    ...(hasHosts
      ? [
          /** @type {Column} */ ({
            title: "host",
            style: "text",
            show: ({ thread }) => hostOf(thread),
          }),
        ]
      : []),
    { title: "over median", style: "text", sort: "", show: odd },
    ...[...parts, "span"].map(
      (part) =>
        /** @type {Column} */ ({
          title: part === "span" ? part : make("span", "", swatch(partColour(part)), part),
          sort: part,
          show: ({ times }) => timeCell(times[part], estimates.includes(part) ? "~" : ""),
        }),
    ),
  ];
}

/**
 * @param {Budget} budget
 * @param {Rank[]} ranks
 * @param {import("./table.js").Sorting} sorting
 */
function showTable(budget, ranks, sorting) {
  const rows = sorted(ranks, sorting.current).slice(0, MOST_ROWS);
  const parts = budget.times.slice(1).filter((part) => ranks.some(({ times }) => times[part]));
  const hasRoles = parts.some((part) => part !== "other");

  find("#budget .body").replaceChildren(
    rows.length
      ? tableOf(
          columnsOf(parts, budget.estimates, ranks),
          rows,
          ({ thread }) => goToThread(thread),
          { sorting },
        )
      : remark("No rank is selected here."),
    ranks.length > MOST_ROWS
      ? remark(`The first ${count(MOST_ROWS)} of ${counted(ranks.length, "rank")}.`)
      : "",
    rows.length && !hasRoles
      ? remark(
          "No span here is known as compute, communication or I/O. " +
            "Start pfw-view with --phase compute=NAMES to name the job's own.",
        )
      : "",
    ...budget.warnings.map(sentence),
  );
}

/**
 * Cuts the ranks into so many bands, and takes the least usual of each.
 * @param {Rank[]} ranks
 * @param {number} most
 */
function bandsOf(ranks, most) {
  const length = Math.min(ranks.length, most);
  const weight = (/** @type {Rank} */ rank) =>
    rank.isOdd ? rank.distance + rank.times.span : rank.distance;

  return Array.from({ length }, (_, band) => {
    const [first, end] = [band, band + 1].map((edge) => Math.floor((edge * ranks.length) / length));
    const rank = ranks.slice(first, end).reduce((a, b) => (weight(b) > weight(a) ? b : a));
    return { rank, among: end - first };
  });
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const { columns, bands: most } = room();
  const selected = clippedSelection();
  const grid = { ...(scope() || extent), columns };
  const owners = new Set(
    run.tracks.map(({ rank, host, pid }) => (rank === null ? `${host}:${pid}` : rank)),
  );

  /** @type {Budget} */
  const budget = await recall(
    "budget",
    { ...selected, ...(owners.size <= most && run.threads === run.tracks.length && grid) },
    signal,
  );
  const sorting = chosenSort("rankSort", ["", "rank", ...budget.times]);
  const ranks = ranksOf(budget);
  const bands = bandsOf(sorted(ranks, sorting.current || "rank"), most);

  showTable(budget, ranks, sorting);
  find("#map").classList.toggle(
    "lacking",
    budget.estimates.some((part) => part !== "io" && part !== "other"),
  );

  const rows = bands.map(({ rank }) => rank.place).join();
  /** @type {Budget} */
  const drawn =
    budget.bucket || !rows
      ? budget
      : await recall("budget", { ...selected, ...grid, rows }, signal);
  const letters = new Map(ranksOf(drawn).map(({ place, heat }) => [place, heat]));

  drawHeat({
    bands: bands.map((band) => ({ ...band, letters: letters.get(band.rank.place) || "" })),
    parts: drawn.times.slice(1),
    from: drawn.from,
    bucket: drawn.bucket,
  });
}

/** @type {import("./panels.js").Panel} */
export const RANKS = { subject: "the budget of", settings: () => [view.rankSort, room()], load };
