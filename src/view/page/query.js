// The query box: takes the flags of pfw-query, and links its rows to the timeline.

import { Refusal, recall } from "./api.js";
import { find, make } from "./dom.js";
import { count, equality, nanosecondsOf } from "./format.js";
import { aggregatedRemarks, remark } from "./remarks.js";
import { flagsOf, wordsOf } from "./shell.js";
import { jump, run, selection, view, watch } from "./state.js";
import { tableOf } from "./table.js";
import { visitSlowest, visitor } from "./visit.js";

/**
 * @typedef {import("./api.js").Row} Row
 * @typedef {{columns: [string, string][], cells: string[][], rows: Row[], bucket: number,
 *            leftOut: number, estimated: number}} Answer
 */

const MOST_ROWS = 500;

const input = /** @type {HTMLInputElement} */ (find("#query input"));
const body = find("#query .body");

/**
 * The tests that a row's events pass, from the columns that are fields or functions of them.
 * @param {Answer} answer
 * @param {Row} row
 */
function testsOf({ columns, bucket }, row) {
  return columns.flatMap(([name, kind]) => {
    const start = name === "start" && nanosecondsOf(row.start);
    const isField = run.fields.includes(name) || /^(args|parent|context)\.|^\w+\(.*\)$/.test(name);

    if (start !== false && row.start !== null)
      return `start >= ${start}ns and start < ${start + (bucket || 1)}ns`;
    // A double rounds a larger number.
    if (Math.abs(row[name]) > Number.MAX_SAFE_INTEGER && typeof row[name] === "number") return [];
    return isField && kind !== "quantity" ? equality(name, row[name]) : [];
  });
}

/**
 * @param {Answer} answer
 * @param {string[]} words
 */
function tableOfAnswer(answer, words) {
  const rows = answer.rows.slice(0, MOST_ROWS);
  const columns = answer.columns.map(([title, kind], place) => ({
    title,
    style: kind === "text" ? "text" : "",
    show: (/** @type {Row} */ row) => answer.cells[rows.indexOf(row)][place],
  }));
  const selected = selection();

  return tableOf(columns, rows, (row) =>
    visitor.start(async (signal) => {
      const note = await visitSlowest(
        selected,
        testsOf(answer, row).join(" and "),
        signal,
        words,
      ).then(
        (isFound) => (isFound ? "" : "No event stands behind this row."),
        (error) => reasonOf(error) && "This row does not tell which events it is of.",
      );
      if (note) find("#scope").textContent = note;
    }),
  );
}

/** @param {unknown} error */
function reasonOf(error) {
  if (error instanceof Refusal && [400, 422].includes(error.status)) return error.message;
  throw error;
}

/** @param {AbortSignal} signal */
async function answerNodes(signal) {
  const words = wordsOf(view.query);
  if (!words) return [make("pre", "", "A quote is not closed.")];
  if (!words.length)
    return [remark("Type flags and press Enter. A click on a row shows its slowest event.")];

  /** @type {Answer} */
  const answer = await recall(
    "question",
    { ...selection(), words: JSON.stringify(words), limit: MOST_ROWS + 1 },
    signal,
  );

  return [
    answer.rows.length ? tableOfAnswer(answer, words) : remark("Nothing matches here."),
    ...(answer.rows.length > MOST_ROWS ? [remark(`The first ${count(MOST_ROWS)} rows.`)] : []),
    ...aggregatedRemarks(answer),
  ];
}

/** @param {AbortSignal} signal */
async function load(signal) {
  if (document.activeElement !== input) input.value = view.query;
  body.replaceChildren(
    ...(await answerNodes(signal).catch((error) => [make("pre", "", reasonOf(error))])),
  );
}

input.addEventListener("keydown", ({ key }) => {
  if (key === "Enter") jump({ query: flagsOf(input.value) });
  if (key === "Escape") input.blur();
});
watch(["query"], () => (input.value = view.query));

/** @type {import("./panels.js").Panel} */
export const QUERY = { subject: "events that start in", settings: () => view.query, load };
