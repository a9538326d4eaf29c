// The faint sentences under a panel's table.

import { make } from "./dom.js";
import { counted, shown } from "./format.js";

/** @param {string} text */
export function remark(text) {
  return make("p", "empty", text);
}

/** @param {string} note  of a report, which may quote the trace */
export function sentence(note) {
  return remark(shown(note.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase())));
}

/** @param {{leftOut: number, estimated: number}} answer */
export function aggregatedRemarks({ leftOut, estimated }) {
  return [
    estimated && `~ ${counted(estimated, "call")} in aggregated rows count at their row's mean.`,
    leftOut &&
      `${counted(leftOut, "call")} in aggregated rows are left out where single calls are needed.`,
  ].flatMap((text) => (text ? [remark(text)] : []));
}
