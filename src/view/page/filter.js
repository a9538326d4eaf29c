// The filter box: takes a --where expression, completes it, and shows its errors in place.

import { Latest, Refusal, query } from "./api.js";
import { find, make } from "./dom.js";
import { quoted, shown } from "./format.js";
import { jump, run, view, watch } from "./state.js";

const TOKEN = /"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|[(),]|[=!<>~]+|[^\s(),=!<>~"']+/g;
const LISTED_FIELDS = [
  "name",
  "cat",
  "host",
  "file",
  "trace",
  "process",
  "kind",
  "rank",
  "pid",
  "tid",
];
const MOST_CHOICES = 12;
const MOST_VALUES = 20000;

const input = /** @type {HTMLInputElement} */ (find("#filter"));
const list = find("#choices");
const completer = new Latest();
const checker = new Latest();

/** @type {Map<string, string[]>} */
export const knownValues = new Map();
/** @type {string[]} */
let choices = [];
let chosen = -1;
let wordStart = 0;

/**
 * @param {string} field
 * @param {AbortSignal} signal
 */
async function valuesOf(field, signal) {
  if (LISTED_FIELDS.includes(field) && !knownValues.has(field)) {
    const { rows } = await query({ "group-by": field, agg: "count", limit: MOST_VALUES }, signal);
    const values = rows.filter((row) => row[field] !== null).map((row) => String(row[field]));
    knownValues.set(field, values.filter((value) => shown(value) === value).map(quoted));
  }
  return knownValues.get(field) || [];
}

/**
 * What can follow these words.
 * @param {string[]} words
 * @param {AbortSignal} signal
 */
async function candidatesAfter(words, signal) {
  const keys = run.keys.map((row) => quoted(`args.${Object.values(row)[0]}`));
  const fields = [...run.fields, ...keys];
  const last = words[words.length - 1] || "(";
  const listStart = words.lastIndexOf("in");

  if (listStart > words.lastIndexOf(")") && (last === "(" || last === ",")) {
    return valuesOf(words[listStart - (words[listStart - 1] === "not" ? 2 : 1)], signal);
  }
  if (/^(\(|and|or|not)$/i.test(last)) return [...fields, "not", "has("];
  if (/^[=!<>]=?$/.test(last)) return valuesOf(words[words.length - 2], signal);
  if (/~|^in$/.test(last)) return [];

  const followsSign = /^[=!<>~]+$/.test(words[words.length - 2] || "");
  return last === ")" || followsSign ? ["and", "or"] : ["==", "!=", ">", "<", "~", "in ("];
}

/** @param {string[]} next */
function showChoices(next, place = -1) {
  choices = next;
  chosen = place;
  list.hidden = !choices.length;
  input.setAttribute("aria-expanded", String(!list.hidden));
  list.replaceChildren(
    ...choices.map((choice, at) => {
      const item = make("li", "", choice);
      item.setAttribute("role", "option");
      item.setAttribute("aria-selected", String(at === chosen));
      item.addEventListener("pointerdown", (press) => {
        press.preventDefault();
        accept(choice);
      });
      return item;
    }),
  );
}

function suggest() {
  const before = input.value.slice(0, input.selectionStart || 0);
  /** @type {string[]} */
  const words = before.match(TOKEN) || [];
  const last = words[words.length - 1];
  const typed = last && before.endsWith(last) && !/^[(),=!<>~]/.test(last) ? words.pop() || "" : "";
  const wanted = typed.replace(/^["']/, "").toLowerCase();

  wordStart = before.length - typed.length;
  completer.start(async (signal) => {
    const candidates = (await candidatesAfter(words, signal)).filter((word) => word !== typed);
    const placeIn = (/** @type {string} */ word) => word.toLowerCase().indexOf(wanted);
    const matches = [
      ...candidates.filter((word) => placeIn(word) === 0),
      ...candidates.filter((word) => placeIn(word) > 0),
    ];
    if (!signal.aborted) showChoices(matches.slice(0, MOST_CHOICES));
  });
}

function closeChoices() {
  completer.start(async () => showChoices([]));
}

/** @param {string} choice */
function accept(choice) {
  const text = choice.endsWith("(") ? choice : `${choice} `;
  input.setRangeText(text, wordStart, input.selectionStart || 0, "end");
  suggest();
}

/** @param {string} message */
function showError(message) {
  Object.assign(find("#filter-error"), { textContent: message, hidden: !message });
  input.setAttribute("aria-invalid", String(Boolean(message)));
}

/**
 * Whether the server takes an expression. If not, the box shows it with the reason.
 * @param {string} where
 * @param {AbortSignal} signal
 */
export async function checkFilter(where, signal) {
  try {
    if (where) await query({ where, also: "calls < 0", agg: "count", limit: 1 }, signal);
    return true;
  } catch (error) {
    if (!(error instanceof Refusal) || error.status === 403 || error.status >= 500) throw error;
    input.value = where;
    showError(error.status === 400 ? error.message : "This filter is too long.");
    return false;
  }
}

function apply() {
  const where = input.value.trim();
  closeChoices();
  checker.start(async (signal) => {
    if (!(await checkFilter(where, signal))) return;
    jump({ where });
    input.blur();
  });
}

/** @param {KeyboardEvent} press */
function pressKey(press) {
  const step = Number(press.key === "ArrowDown") - Number(press.key === "ArrowUp");
  const completes = press.key === "Tab" && !press.shiftKey && input.value;

  if (step && choices.length) {
    showChoices(
      choices,
      ((chosen < 0 && step < 0 ? 0 : chosen) + step + choices.length) % choices.length,
    );
  } else if (choices.length && (completes || (press.key === "Enter" && chosen >= 0))) {
    accept(choices[Math.max(chosen, 0)]);
  } else if (press.key === "Enter") {
    apply();
  } else if (press.key === "Escape") {
    showApplied();
    input.blur();
  } else {
    return;
  }
  press.preventDefault();
}

function showApplied() {
  input.value = view.where;
  input.classList.toggle("applied", Boolean(view.where));
  showError("");
}

export function startFilter() {
  input.addEventListener("keydown", pressKey);
  input.addEventListener("blur", closeChoices);
  input.addEventListener("click", () => find("#filter-error").hidden && suggest());
  input.addEventListener("input", () => {
    showError("");
    suggest();
  });
  watch(["where"], showApplied);
  if (view.where) showApplied();
}
