// Beside the table of names: a histogram, the time by rank and the slowest events, of the name that
// stands out or of all.

import { call, query } from "./api.js";
import { find, make } from "./dom.js";
import { counted, equality, moment, nanosecondsOf, shown, time } from "./format.js";
import { jump, run, selection, view, windowAround } from "./state.js";
import { NAME_COLUMN, meterOf, remark, tableOf, timeCell } from "./table.js";
import { colourOf } from "./theme.js";
import { revealTrack, trackOf } from "./timeline_start.js";

/** @typedef {import("./api.js").Row} Row */

const MOST_SLOWEST = 20;
const MOST_SHARES = 200;
const BIN_LABELS = 4;
const LEAST_BINS = 10;

/** The bin of the histogram from which the slowest events are taken, or -1 for any. */
let chosenBin = -1;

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
  return view.name === null ? "" : equality("name", view.name);
}

function barColour() {
  return view.name === null ? "" : colourOf(view.name);
}

function subject() {
  return view.name === null ? "of all names" : `of ${shown(view.name)}`;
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
 * @param {() => void} reload
 */
function showHistogram(counts, reload) {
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
      button.addEventListener("click", () => {
        chosenBin = bin === chosenBin ? -1 : bin;
        reload();
      });
      return button;
    }),
  );
}

/**
 * A rank that takes much longer than the median one is a straggler.
 * @param {Row[]} rows  largest first
 * @param {string} field
 * @param {boolean} isComplete
 */
function showShares(rows, field, isComplete) {
  const median = isComplete && rows.length > 1 ? rows[rows.length >> 1].sum_dur : 0;
  const excess = (/** @type {Row} */ row) => Math.round(100 * (row.sum_dur / median - 1));
  const reveal = (/** @type {Row} */ row) =>
    revealTrack(
      Math.max(
        run.tracks.findIndex(
          (track) => (field === "rank" ? track.rank : track.pid) === row[field],
        ),
        0,
      ),
    );

  find("#shares-title").replaceChildren(
    `Time by ${field} `,
    make("small", "", median > 0 ? "against the median" : ""),
  );
  find("#shares").replaceChildren(
    tableOf(
      [
        {
          style: "text",
          show: (row) => (row[field] === null ? `no ${field}` : `${field} ${row[field]}`),
        },
        { style: "wide", show: meterOf(rows, barColour) },
        { show: (row) => timeCell(row.sum_dur) },
        { show: (row) => (median > 0 ? `${excess(row) < 0 ? "" : "+"}${excess(row)}%` : "") },
      ],
      rows,
      reveal,
    ),
  );
}

/** @param {Row} row */
function visit(row) {
  const track = trackOf(row);
  if (track === undefined) return;

  const event = {
    track,
    start: nanosecondsOf(row.start),
    length: nanosecondsOf(row.dur),
    name: row.name,
  };
  jump({ event, window: windowAround(event), held: view.held || view.window });
  revealTrack(track);
}

/** @param {Row} row */
function isVisited(row) {
  const { event } = view;
  return !!event && event.start === nanosecondsOf(row.start) && event.track === trackOf(row);
}

/** @param {Row[]} rows */
function showSlowest(rows) {
  const hasRanks = rows.some((row) => row.rank !== null);

  find("#slowest small").textContent =
    subject() + (chosenBin < 0 ? "" : `, ${describeBin(chosenBin)}`);
  find("#slowest .body").replaceChildren(
    !rows.length
      ? remark("No single events here.")
      : tableOf(
          [
            NAME_COLUMN,
            { title: "dur", show: (row) => timeCell(row.dur) },
            { title: "start", show: (row) => moment(nanosecondsOf(row.start), 1e6) },
            {
              title: hasRanks ? "rank" : "pid",
              show: (row) => `${hasRanks ? row.rank : row.pid}`.replace("null", ""),
            },
          ],
          rows,
          visit,
          isVisited,
        ),
  );
}

/** @param {AbortSignal} signal */
async function loadSlowest(signal) {
  const { least, end } = boundsOf(chosenBin);
  const within =
    chosenBin < 0 ? "has(dur)" : `dur < ${end}ns${chosenBin ? ` and dur >= ${least}ns` : ""}`;
  const also = [nameTest(), within].filter(Boolean).join(" and ");
  const parameters = {
    fields: "name,start,dur,rank,host,pid,tid",
    sort: "-dur",
    limit: MOST_SLOWEST,
  };

  showSlowest((await query({ ...selection(), ...parameters, also }, signal)).rows);
}

/**
 * @param {AbortSignal} signal
 * @param {() => void} reload
 */
export async function loadInsight(signal, reload) {
  const selected = { ...selection(), also: nameTest() };
  const field = new Set(run.tracks.map((track) => track.rank)).size > 1 ? "rank" : "pid";
  const counts = await call("histogram", selected, signal);

  chosenBin = counts[chosenBin] ? chosenBin : -1;
  showHistogram(counts, reload);

  const { rows, groups } = await query(
    { ...selected, "group-by": field, limit: MOST_SHARES },
    signal,
  );
  showShares(rows, field, groups === rows.length);
  await loadSlowest(signal);
}
