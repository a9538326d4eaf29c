// Command lines as a POSIX shell has them. Nothing is ever run or expanded.

import { run } from "./state.js";

/** The ways to quote. The first two spell what a terminal would obey. */
const QUOTINGS = [
  /"\$\(printf %b '([^']*)'\)"/,
  /\$'((?:\\[0-7]{3})*)'/,
  /'([^']*)'/,
  /"((?:\\.|[^"\\])*)"/,
  /\\(.)/,
  /([^\s'"\\])/,
];
const PIECE = new RegExp(QUOTINGS.map(({ source }) => source).join("|"), "gs");
const WORD = new RegExp(`(?:${PIECE.source})+|\\S`, "gs");
/** These concern the whole run, so the server has them or not. */
export const RUN_FLAGS = ["--index-dir", "--phase", "--shift"];

/**
 * One word for a shell. A control character is spelt out, since a terminal would obey it.
 * @param {string} word
 */
export function shellWord(word) {
  if (/^[\w@%+:,./-]+$/.test(word)) return word;

  const octal = (/** @type {string} */ letter) =>
    [...new TextEncoder().encode(letter)]
      .map((byte) => `\\${byte.toString(8).padStart(3, "0")}`)
      .join("");
  const inner = word.replace(/'/g, "'\\''").replace(/\p{Cc}/gu, (one) => `'$'${octal(one)}''`);
  return `'${inner}'`;
}

/** @param {string} text  with bytes as \ooo or \0ooo */
function unescaped(text) {
  const bytes = [...text.matchAll(/\\([0-7]{3,4})|./gs)].map(([letter, octal]) =>
    octal ? parseInt(octal, 8) : letter.charCodeAt(0),
  );
  return new TextDecoder().decode(new Uint8Array(bytes));
}

/** @param {string} word */
function unquoted(word) {
  return word.replace(PIECE, (_, printed, escapes, single, double, ...[escaped, plain]) => {
    if (printed || escapes) return unescaped(printed || escapes);
    return double ? double.replace(/\\([\\"$`])/g, "$1") : single || escaped || plain || "";
  });
}

/**
 * Null if a quote is left open.
 * @param {string} line
 */
export function wordsOf(line) {
  /** @type {string[]} */
  const words = line.match(WORD) || [];
  return words.some((word) => /^['"]$/.test(word))
    ? null
    : words.filter((word) => word !== "\\").map(unquoted);
}

/**
 * Of a whole pfw-query command, the part that is not about which run to read.
 * @param {string} line
 */
export function flagsOf(line) {
  /** @type {string[]} */
  const words = line.match(WORD) || [];
  if (!/^pfw(-|\s+)query(\s|$)/.test(line.trim())) return line.trim();

  const isTheServers = (/** @type {number} */ place) =>
    RUN_FLAGS.includes(words[place]) ||
    (words[place] === "--view" && run.flags.some(([flag]) => flag === "view"));
  const first = words.findIndex((word) => word.startsWith("-"));

  return words
    .filter((_, at) => first >= 0 && at >= first && !isTheServers(at) && !isTheServers(at - 1))
    .join(" ");
}
