// The search: its matches stand out in place, and Enter goes from one to the next.

import { Latest, Refusal, pause, query } from "./api.js";
import { find } from "./dom.js";
import { allOf, count, counted, quoted } from "./format.js";
import { searched } from "./matches.js";
import { drawnTest } from "./pictures.js";
import { stepTo } from "./place.js";
import { Queue } from "./queue.js";
import { adjacent, isEvent, simultaneous } from "./relatives.js";
import { change, extent, view, watch } from "./state.js";
import { choiceOf, hasKey } from "./threads.js";
import { showSearch } from "./timeline.js";

const TYPING_MS = 150;

const input = /** @type {HTMLInputElement} */ (find("#find input"));
const matchCount = find("#find output");
const loader = new Latest();
const placeLoader = new Latest();
const steps = new Queue();

let total = 0;
/** @type {Promise<unknown>} */
let searching = Promise.resolve();

/**
 * What a text may mean, in the order in which that is tried.
 * @param {string} text
 */
function meaningsOf(text) {
  const word = text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  const pattern = quoted(word.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&"));
  const within = (/** @type {string} */ field) => `lower(${field}) ~ ${pattern}`;

  return [
    within("name"),
    ...(/[=<>~(]/.test(text) ? [text] : []),
    ...["cat", "file", ...(hasKey("next_comm") ? ["args.next_comm"] : [])].map(within),
  ];
}

/**
 * Events before the origin are not on the timeline. A text that is no expression matches nothing.
 * @param {string} test
 * @param {AbortSignal} signal
 * @returns {Promise<number>}
 */
async function countOf(test, signal) {
  const parameters = { where: drawnTest(), also: allOf(test, "start >= 0ns"), agg: "count" };
  try {
    return (await query({ ...parameters, limit: 1 }, signal)).rows[0].count;
  } catch (error) {
    if (error instanceof Refusal && error.status === 400) return 0;
    throw error;
  }
}

/**
 * Says which match the chosen event is.
 * @param {AbortSignal} signal
 */
async function showPlace(signal) {
  const { event } = view;
  const { test } = searched;
  let text = view.search.trim() && (total ? counted(total, "match", "matches") : "no match");

  if (event && total) {
    const rows = await simultaneous(test, event.start, 1, signal);
    const place = rows.findIndex((row) => isEvent(row, event));
    const before = place < 0 ? 0 : await countOf(allOf(test, `start < ${event.start}ns`), signal);

    if (place >= 0) text = `${count(before + place + 1)} of ${count(total)}`;
  }
  matchCount.textContent = text;
}

/** @param {AbortSignal} signal */
async function search(signal) {
  const text = view.search.trim();
  let [test, found] = ["", 0];

  for (const meaning of text ? meaningsOf(text) : []) {
    found = await countOf(meaning, signal);
    test = meaning;
    if (found) break;
  }
  total = found;
  Object.assign(searched, { test: found ? test : "", word: found ? text.toLowerCase() : "" });
  showSearch();
  placeLoader.start(showPlace);
}

function startSearching() {
  if (input.value !== view.search) input.value = view.search;
  searching = loader.start(async (signal) => {
    await pause(document.activeElement === input ? TYPING_MS : 0, signal);
    await search(signal);
  });
}

/**
 * From the chosen event, or else from the edge of the window; and around the end of the run.
 * @param {1 | -1} way
 */
export function stepThroughMatches(way) {
  steps.add(async (signal) => {
    await searching;
    if (!total) return;

    const { event, window } = view;
    const test = allOf(searched.test, "start >= 0ns");
    const edge = (/** @type {import("./state.js").Window} */ { from, to }) => (way > 0 ? from : to);
    const row =
      (await adjacent(test, event, event ? event.start : edge(window), way, signal)) ||
      (await adjacent(test, null, edge(extent), way, signal));

    if (row) stepTo(choiceOf(row));
  });
}

export function focusSearch() {
  input.focus();
  input.select();
}

export function startSearch() {
  input.addEventListener("input", () => change({ search: input.value }));
  input.addEventListener("keydown", (press) => {
    if (press.key === "Enter") stepThroughMatches(press.shiftKey ? -1 : 1);
    if (press.key !== "Escape") return;
    press.preventDefault();
    input.blur();
  });
  find("#previous-match").addEventListener("click", () => stepThroughMatches(-1));
  find("#next-match").addEventListener("click", () => stepThroughMatches(1));
  watch(["search", "where"], startSearching);
  watch(["event"], () => placeLoader.start(showPlace));
  startSearching();
}
