// Building the tables under the timeline.

import { make, onActivate, swatch } from "./dom.js";
import { nanosecondsOf, shortName, shown, time } from "./format.js";
import { change, view } from "./state.js";
import { colourOf } from "./theme.js";

/**
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./dom.js").Child} Child
 * @typedef {{title?: Child, style?: string, sort?: string,
 *            show: (row: Row) => Child | Child[]}} Column
 * @typedef {{current: string, choose: (sort: string) => void}} Sorting
 */

/** @param {number | null} microseconds */
export function timeCell(microseconds, mark = "") {
  return microseconds === null ? "" : mark + time(nanosecondsOf(microseconds));
}

/** @type {Column} */
export const NAME_COLUMN = {
  title: "name",
  style: "text wide",
  show: (row) => [swatch(colourOf(row.name)), shortName(row.name)],
};

/**
 * A bar whose length is a row's figure, against the largest.
 * @param {Row[]} rows
 * @param {string} key
 * @param {(row: Row) => string} colour
 */
export function meterOf(rows, key, colour = () => "") {
  const most = Math.max(...rows.map((row) => row[key]));
  return (/** @type {Row} */ row) => {
    const meter = make("div", "meter");
    meter.style.width = `${(100 * Math.max(row[key], 0)) / (most || 1)}%`;
    meter.style.background = colour(row);
    meter.hidden = !row[key];
    return meter;
  };
}

/**
 * @param {"nameSort" | "rankSort" | "fileSort"} member  of the view
 * @param {string[]} sorts  the usual one first
 * @returns {Sorting}
 */
export function chosenSort(member, sorts) {
  return {
    current: sorts.includes(view[member]) ? view[member] : sorts[0],
    choose: (sort) => change({ [member]: sort === sorts[0] ? "" : sort }),
  };
}

/**
 * @param {Column} column
 * @param {Sorting} [sorting]
 */
function headingOf({ title, style, sort }, sorting) {
  const heading = make("th", style || "", title || "");

  if (sorting && sort !== undefined) onActivate(heading, () => sorting.choose(sort));
  if (sorting && sort === sorting.current) heading.setAttribute("aria-sort", "other");
  return heading;
}

/**
 * @param {Column[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => void} choose
 * @param {{isChosen?: (row: Row) => boolean, sorting?: Sorting}} options
 */
export function tableOf(columns, rows, choose, { isChosen, sorting } = {}) {
  const headings = columns.map((column) => headingOf(column, sorting));
  const lines = rows.map((row) => {
    const cells = columns.map(({ style, show }) => make("td", style || "", ...[show(row)].flat()));
    const line = make("tr", "", ...cells);

    if (typeof (row.name || row.path) === "string") line.title = shown(row.name || row.path);
    line.setAttribute("aria-selected", String(Boolean(isChosen && isChosen(row))));
    onActivate(line, () => choose(row));
    return line;
  });
  const head = columns[0].title ? [make("thead", "", make("tr", "", ...headings))] : [];
  return make("table", "", ...head, make("tbody", "", ...lines));
}

/**
 * A button whose click is not also one on the row that holds it.
 * @param {string} label
 * @param {() => void} action
 * @param {boolean} [isPressed]
 */
export function actionButton(label, action, isPressed) {
  const button = make("button", "", label);

  if (isPressed !== undefined) button.setAttribute("aria-pressed", String(isPressed));
  button.addEventListener("keydown", (press) => press.key === "Enter" && press.stopPropagation());
  button.addEventListener("click", (click) => {
    click.stopPropagation();
    action();
  });
  return button;
}
