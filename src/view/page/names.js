// The table of names, for the filter and the window. A click makes one name stand out.

import { query } from "./api.js";
import { find, onActivate } from "./dom.js";
import { count, counted, moment, time } from "./format.js";
import { change, run, scope, selection, view } from "./state.js";
import { NAME_COLUMN, meterOf, remark, tableOf, timeCell } from "./table.js";
import { colourOf } from "./theme.js";

export const AGGREGATES = "count,sum:dur,p50:dur,p99:dur";

const MOST_NAMES = 500;
/** Exact percentiles hold every duration in memory. Past the first, sketches answer meanwhile. */
const QUICK_EVENTS = 1e6;
const MOST_EXACT_EVENTS = 20e6;
const SORTS = ["name", "-count", "-sum_dur", "", "-p50_dur", "-p99_dur"];

export const order = { sort: "-sum_dur", isApproximate: false };

/** @type {import("./api.js").Answer | null} */
let answer = null;
let events = 0;

function describeScope() {
  const range = scope();
  if (!range) return "in the whole run";

  const length = range.to - range.from;
  const from = moment(range.from, length / 100);
  return `starting in the ${view.range ? "marked " : ""}${time(length)} from ${from}`;
}

/** @param {import("./api.js").Answer} shownAnswer */
function remarksOn({ rows, groups, leftOut, estimated }) {
  return [
    !rows.length && "No matching event starts here.",
    groups > rows.length && `The first ${count(rows.length)} of ${counted(groups, "name")}.`,
    order.isApproximate && "~ Percentiles come from sketches, within 1%.",
    estimated && `~ ${counted(estimated, "call")} in aggregated rows count at their row's mean.`,
    leftOut && `${counted(leftOut, "call")} in aggregated rows cannot be tested, and are left out.`,
  ].flatMap((text) => (text ? [remark(text)] : []));
}

/** @param {() => void} reload */
export function showNames(reload) {
  if (!answer) return;

  const { rows } = answer;
  const mark = order.isApproximate || answer.estimated ? "~" : "";
  const table = tableOf(
    [
      NAME_COLUMN,
      { title: "count", show: (row) => count(row.count) },
      { title: "sum", show: (row) => timeCell(row.sum_dur) },
      { style: "gauge", show: meterOf(rows, (row) => colourOf(row.name)) },
      { title: "p50", show: (row) => timeCell(row.p50_dur, mark) },
      { title: "p99", show: (row) => timeCell(row.p99_dur, mark) },
    ],
    rows,
    (row) => change({ name: row.name === view.name ? null : row.name }),
    (row) => row.name === view.name,
  );

  table.querySelectorAll("th").forEach((heading, place) => {
    if (SORTS[place] === order.sort)
      heading.setAttribute("aria-sort", place ? "descending" : "ascending");
    if (!SORTS[place]) return;
    onActivate(heading, () => {
      order.sort = SORTS[place];
      reload();
    });
  });

  const total = answer.groups > rows.length ? "" : `${counted(events, "event")} `;
  find("#scope").textContent = total + describeScope();
  find("#names .body").replaceChildren(...(rows.length ? [table] : []), ...remarksOn(answer));
}

/**
 * @param {AbortSignal} signal
 * @param {boolean} approx
 */
export async function loadNames(signal, approx = run.events > QUICK_EVENTS) {
  const parameters = { "group-by": "name", agg: AGGREGATES, sort: order.sort, limit: MOST_NAMES };

  answer = await query({ ...selection(), ...parameters, approx }, signal);
  events = answer.rows.reduce((sum, row) => sum + row.count, 0);
  order.isApproximate = approx;
}

export function canBeExact() {
  const isComplete =
    answer && (answer.groups === answer.rows.length || run.events <= MOST_EXACT_EVENTS);
  return order.isApproximate && isComplete && events <= MOST_EXACT_EVENTS;
}
