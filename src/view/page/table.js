// Building the tables under the timeline.

import { make, onActivate, swatch } from "./dom.js";
import { nanosecondsOf, shown, time } from "./format.js";
import { colourOf } from "./theme.js";

/**
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./dom.js").Child} Child
 * @typedef {{title?: string, style?: string, show: (row: Row) => Child | Child[]}} Column
 */

/** @param {number | null} microseconds */
export function timeCell(microseconds, mark = "") {
  return microseconds === null ? "" : mark + time(nanosecondsOf(microseconds));
}

/** @type {Column} */
export const NAME_COLUMN = {
  title: "name",
  style: "text wide",
  show: (row) => [swatch(colourOf(row.name)), shown(row.name)],
};

/**
 * A bar whose length is a row's sum of durations, against the largest.
 * @param {Row[]} rows
 * @param {(row: Row) => string} colour
 */
export function meterOf(rows, colour) {
  const most = Math.max(...rows.map((row) => row.sum_dur));
  return (/** @type {Row} */ row) => {
    const meter = make("div", "meter");
    meter.style.width = `${(100 * Math.max(row.sum_dur, 0)) / (most || 1)}%`;
    meter.style.background = colour(row);
    return meter;
  };
}

/**
 * @param {Column[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => void} choose
 * @param {(row: Row) => boolean} isChosen
 */
export function tableOf(columns, rows, choose, isChosen = () => false) {
  const headings = columns.map(({ title, style }) => make("th", style || "", title || ""));
  const lines = rows.map((row) => {
    const cells = columns.map(({ style, show }) => make("td", style || "", ...[show(row)].flat()));
    const line = make("tr", "", ...cells);

    if (typeof row.name === "string") line.title = shown(row.name);
    line.setAttribute("aria-selected", String(isChosen(row)));
    onActivate(line, () => choose(row));
    return line;
  });
  const head = columns[0].title ? [make("thead", "", make("tr", "", ...headings))] : [];
  return make("table", "", ...head, make("tbody", "", ...lines));
}

/** @param {string} text */
export function remark(text) {
  return make("p", "empty", text);
}
