// The table of names, for the filter and the window. A click makes one name stand out.

import { recall } from "./api.js";
import { find, make } from "./dom.js";
import { count, counted, shown } from "./format.js";
import { loadInsight } from "./insight.js";
import { aggregatedRemarks, remark } from "./remarks.js";
import { change, run, selection, view } from "./state.js";
import { NAME_COLUMN, chosenSort, meterOf, tableOf, timeCell } from "./table.js";
import { colourOf } from "./theme.js";
import { withoutProfilerSpan } from "./timeline_start.js";

/**
 * @typedef {import("./api.js").Answer} Answer
 * @typedef {import("./api.js").Row} Row
 */

const MOST_NAMES = 500;
/** Exact percentiles hold every duration in memory. Past the first, sketches answer meanwhile. */
const QUICK_EVENTS = 1e6;
const MOST_EXACT_EVENTS = 20e6;
/** Aggregated rows have no self time, and instants no time at all. */
const SELF_SORT = "-sum_self,-sum_dur,-count";
const SORTS = [SELF_SORT, "name", "cat", "-count", "-sum_dur", "-p50_dur", "-p99_dur"];

let isApproximate = false;

/** The flags of pfw-query that give the table. */
export function namesQuestion(approx = isApproximate) {
  const agg = "sum:self,count,sum:dur,p50:dur,p99:dur";
  return { "group-by": "cat,name", agg, sort: chosenSort("nameSort", SORTS).current, approx };
}

/** @param {Row} row */
function isChosen(row) {
  return row.name === view.name && (view.cat === null || row.cat === view.cat);
}

/** @param {Row} row */
function choose(row) {
  change({
    panel: "names",
    bin: -1,
    ...(isChosen(row) ? { name: null } : { name: row.name, cat: row.cat }),
  });
}

/** @param {Answer} answer */
function show(answer) {
  const { rows, groups } = answer;
  const mark = isApproximate || answer.estimated ? "~" : "";
  /** @type {import("./table.js").Column[]} */
  const columns = [
    { ...NAME_COLUMN, sort: "name" },
    {
      title: "cat",
      style: "text",
      sort: "cat",
      show: (row) => make("small", "", row.cat === null ? "" : shown(row.cat)),
    },
    { title: "self", sort: SELF_SORT, show: (row) => timeCell(row.sum_self) },
    { style: "gauge", show: meterOf(rows, "sum_self", (row) => colourOf(row.name)) },
    { title: "total", sort: "-sum_dur", show: (row) => timeCell(row.sum_dur) },
    { title: "count", sort: "-count", show: (row) => count(row.count) },
    { title: "p50", sort: "-p50_dur", show: (row) => timeCell(row.p50_dur, mark) },
    { title: "p99", sort: "-p99_dur", show: (row) => timeCell(row.p99_dur, mark) },
  ];

  find("#names .body").replaceChildren(
    rows.length
      ? tableOf(columns, rows, choose, { isChosen, sorting: chosenSort("nameSort", SORTS) })
      : remark("No matching event starts here."),
    groups > rows.length
      ? remark(`The first ${count(rows.length)} of ${counted(groups, "name")}.`)
      : "",
    isApproximate ? remark("~ Percentiles come from sketches, within 1%.") : "",
    withoutProfilerSpan() && remark("The profiler's own span is left out."),
    ...aggregatedRemarks(answer),
  );
}

/**
 * @param {boolean} approx
 * @param {AbortSignal} signal
 */
async function loadNames(approx, signal) {
  /** @type {Answer} */
  const answer = await recall(
    "query",
    { ...selection(), also: withoutProfilerSpan(), ...namesQuestion(approx), limit: MOST_NAMES },
    signal,
  );

  isApproximate = approx;
  show(answer);
  return answer;
}

/** @param {Row[]} rows */
function eventsOf(rows) {
  return rows.reduce((sum, row) => sum + row.count, 0);
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const { rows, groups } = await loadNames(run.events > QUICK_EVENTS, signal);

  await loadInsight(signal);
  find("footer").classList.remove("stale");
  if (
    isApproximate &&
    (groups === rows.length ? eventsOf(rows) : run.events) <= MOST_EXACT_EVENTS
  ) {
    await loadNames(false, signal);
  }
}

/** @type {import("./panels.js").Panel} */
export const NAMES = {
  subject: "events that start in",
  settings: () => [view.name, view.cat, view.nameSort, view.bin, view.event],
  load,
};
