// Beside the table of names: a histogram, the time by rank and the slowest events, of the name that
// stands out or of all.

import { recall } from "./api.js";
import { labelOf, median } from "./budget.js";
import { find, make } from "./dom.js";
import { counted, moment, nanosecondsOf, shortName, time } from "./format.js";
import { remark } from "./remarks.js";
import { change, clippedSelection, run, selection, view } from "./state.js";
import { NAME_COLUMN, meterOf, tableOf, timeCell } from "./table.js";
import { colourOf } from "./theme.js";
import { EVENT_FIELDS, goToEvent, trackOf, withoutProfilerSpan } from "./timeline_start.js";
import { allEqual, goToThread } from "./visit.js";

/** @typedef {import("./api.js").Row} Row */

const MOST_SLOWEST = 20;
const MOST_SHARES = 100;
const MOST_RANKS = 100000;
const BIN_LABELS = 3;
const LEAST_BINS = 10;

/**
 * Bin 0 holds negative durations, bin 1 zero, and each of the rest a power of two.
 * @param {number} bin
 */
function boundsOf(bin) {
  return { least: Math.floor(2 ** (bin - 2)), end: Math.floor(2 ** (bin - 1)) };
}

/** @param {number} bin */
function describeBin(bin) {
  const { least, end } = boundsOf(bin);
  return bin > 1 ? `${time(least)} to ${time(end)}` : bin ? "no time" : "negative times";
}

function nameTest() {
  const pairs = Object.entries({ name: view.name, cat: view.cat });
  return allEqual(pairs.filter(([, value]) => value !== null)) || withoutProfilerSpan();
}

function barColour() {
  return view.name === null ? "" : colourOf(view.name);
}

function subject() {
  return view.name === null ? "of all names" : `of ${shortName(view.name)}`;
}

/**
 * The gap between zero and the clock's resolution is closed.
 * @param {number[]} counts
 */
function binsToShow(counts) {
  const first = counts.findIndex((amount, bin) => amount && bin > 1);
  const last = counts.map(Boolean).lastIndexOf(true);
  const spare = Math.max(Math.ceil((LEAST_BINS - (last - first + 1)) / 2), 0);
  return [...counts.keys()].filter(
    (bin) => counts[bin] || (first > 0 && bin >= Math.max(first - spare, 2) && bin <= last + spare),
  );
}

/**
 * @param {number[]} counts
 * @param {number} chosenBin
 */
function showHistogram(counts, chosenBin) {
  const bins = binsToShow(counts);
  const most = Math.max(...counts);
  const labelStep = Math.ceil(bins.length / BIN_LABELS);

  find("#spread small").textContent = subject();
  find("#histogram").replaceChildren(
    ...bins.map((bin, place) => {
      const bar = make("i", "");
      const label = place % labelStep ? [] : [make("span", "", time(boundsOf(bin).least))];
      const button = make("button", "", bar, ...label);

      bar.style.height = counts[bin] ? `max(2px, ${(100 * counts[bin]) / most}%)` : "0";
      bar.style.background = barColour();
      button.title = `${describeBin(bin)}: ${counted(counts[bin], "event")}`;
      button.setAttribute("aria-pressed", String(bin === chosenBin));
      button.addEventListener("click", () => change({ bin: bin === chosenBin ? -1 : bin }));
      return button;
    }),
  );
}

/**
 * A rank that takes much longer than the median one is a straggler.
 * @param {Row[]} all  largest first
 * @param {string} mark
 */
function showShares(all, mark) {
  const rows = all.slice(0, MOST_SHARES);
  const usual = all.length > 1 ? median(all.map((row) => row.time)) : 0;
  const excess = (/** @type {Row} */ row) => Math.round(100 * (row.time / usual - 1));
  const reveal = (/** @type {Row} */ { rank, pid }) =>
    goToThread(
      run.tracks.find((track) => (rank === undefined ? track.pid === pid : track.rank === rank)) ||
        {},
    );

  find("#shares .body").replaceChildren(
    tableOf(
      [
        { style: "text", show: (row) => (row.rank === null ? "no rank" : labelOf(row)) },
        { style: "wide", show: meterOf(rows, "time", barColour) },
        { show: (row) => timeCell(row.time, mark) },
        { show: (row) => (usual > 0 ? `${excess(row) < 0 ? "" : "+"}${excess(row)}%` : "") },
      ],
      rows,
      reveal,
    ),
  );
}

/**
 * The time for which the name runs on each thread, inside the scope, added up by rank.
 * @param {AbortSignal} signal
 */
async function loadShares(signal) {
  const field = run.tracks.some((track) => track.rank !== run.tracks[0].rank) ? "rank" : "pid";
  const words = [
    ...["--group-by", "rank,host,pid,tid", "--agg", "own=busy", "--then"],
    ...["--group-by", field, "--agg", "time=sum(own)", "--sort", "-time"],
  ];
  const selected = { ...clippedSelection(), also: nameTest() };

  find("#shares h2").replaceChildren(`By ${field} `, make("small", "", "against the median"));
  const { rows, estimated } = await recall(
    "question",
    { ...selected, words: JSON.stringify(words), limit: MOST_RANKS },
    signal,
  );
  showShares(rows, estimated ? "~" : "");
}

/** @param {Row} row */
function isVisited(row) {
  const { event } = view;
  return !!event && event.start === nanosecondsOf(row.start) && event.track === trackOf(row);
}

/**
 * @param {Row[]} rows
 * @param {number} chosenBin
 */
function showSlowest(rows, chosenBin) {
  const hasRanks = rows.some((row) => row.rank !== null);

  find("#slowest small").textContent =
    subject() + (chosenBin < 0 ? "" : `, ${describeBin(chosenBin)}`);
  find("#slowest .body").replaceChildren(
    !rows.length
      ? remark("No single event here has a duration.")
      : tableOf(
          [
            ...(view.name === null ? [NAME_COLUMN] : []),
            { title: "dur", show: (row) => timeCell(row.dur) },
            { title: "start", show: (row) => moment(nanosecondsOf(row.start), 1e6) },
            {
              title: hasRanks ? "rank" : "pid",
              show: (row) => `${hasRanks ? row.rank : row.pid}`.replace("null", ""),
            },
          ],
          rows,
          goToEvent,
          { isChosen: isVisited },
        ),
  );
}

/**
 * @param {number} chosenBin
 * @param {AbortSignal} signal
 */
async function loadSlowest(chosenBin, signal) {
  const { least, end } = boundsOf(chosenBin);
  const within =
    chosenBin < 0 ? "has(dur)" : `dur < ${end}ns${chosenBin ? ` and dur >= ${least}ns` : ""}`;
  const also = [nameTest(), within].filter(Boolean).join(" and ");
  const parameters = {
    fields: EVENT_FIELDS,
    sort: "-dur",
    limit: MOST_SLOWEST,
  };

  showSlowest(
    (await recall("query", { ...selection(), ...parameters, also }, signal)).rows,
    chosenBin,
  );
}

/** @param {AbortSignal} signal */
export async function loadInsight(signal) {
  find("#shares").classList.toggle("unused", view.name === null);

  const counts = await recall("histogram", { ...selection(), also: nameTest() }, signal);
  const chosenBin = counts[view.bin] ? view.bin : -1;

  showHistogram(counts, chosenBin);
  await loadSlowest(chosenBin, signal);
  if (view.name !== null) await loadShares(signal);
}
