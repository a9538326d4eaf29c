// The panels' part of the view, and how the URL holds it.

/**
 * @typedef {object} PanelView
 * @property {string} panel  the open tab, or "" for the usual one
 * @property {number} height  of the panel, or 0 for the usual one
 * @property {boolean} collapsed
 * @property {boolean} categories  the overview has a row for each
 * @property {string | null} cat  of the name that stands out, or null for any
 * @property {string} nameSort
 * @property {number} bin  of the histogram, from which the slowest events are taken; -1 for any
 * @property {string} rankSort  a column of the budget, "rank", or "" for the most unusual first
 * @property {string[]} frame  the path that fills the flame graph
 * @property {string | null} callers  the name whose callers the flame graph shows
 * @property {boolean} gpu  the flame graph is of GPU work, under what launched it
 * @property {boolean} folders  the table is of these, and not of files
 * @property {string | null} folder  the one whose files are listed
 * @property {string} fileSort
 * @property {string} query
 * @property {boolean} live
 */

export const SWITCH = {
  initial: false,
  read: (/** @type {string} */ text) => text === "1",
  write: () => "1",
};
export const TEXT = { initial: "", read: String, write: String };
const OPTIONAL_TEXT = { ...TEXT, initial: null };

/** @param {number} initial */
export function wholeNumber(initial) {
  const read = (/** @type {string} */ text) => (/^\d{1,5}$/.test(text) ? Number(text) : initial);
  return { initial, read, write: String };
}

/** @type {import("./state.js").Members<PanelView>} */
export const PANEL_MEMBERS = {
  panel: TEXT,
  height: wholeNumber(0),
  collapsed: SWITCH,
  categories: SWITCH,
  cat: OPTIONAL_TEXT,
  nameSort: TEXT,
  bin: wholeNumber(-1),
  rankSort: TEXT,
  // As in the field stack, no name here holds a semicolon.
  frame: { initial: [], read: (text) => text.split(";"), write: (path) => path.join(";") },
  callers: OPTIONAL_TEXT,
  gpu: SWITCH,
  folders: SWITCH,
  folder: OPTIONAL_TEXT,
  fileSort: TEXT,
  query: TEXT,
  live: SWITCH,
};
