// The calls and the bytes of each file or folder.

import { recall } from "./api.js";
import { find, make } from "./dom.js";
import { bytes, count, equality, shown } from "./format.js";
import { aggregatedRemarks, remark } from "./remarks.js";
import { jump, selection, view } from "./state.js";
import { actionButton, chosenSort, meterOf, tableOf, timeCell } from "./table.js";
import { visitSlowest, visitor } from "./visit.js";

/** @typedef {import("./api.js").Row} Row */

const MOST_ROWS = 200;
const SORTS = ["-time", "-calls", "-read", "-written", "path"];
/** By operation first, since the index answers that without reading events. A copy counts as what
 * it writes, as in the overview. */
const TOTALS =
  'calls=sum(count),time=sum(sum_dur),read=sum(if(op == "read", sum_size, 0)),' +
  'written=sum(if(op == "write" or op == "copy", sum_size, 0))';

function showTools() {
  const choice = (/** @type {string} */ label, /** @type {boolean} */ folders) =>
    actionButton(
      label,
      () => jump({ folders, folder: null }),
      folders === view.folders && view.folder === null,
    );

  find("#file-tools").replaceChildren(
    choice("By file", false),
    choice("By folder", true),
    view.folder === null ? "" : `in ${shown(view.folder)}`,
  );
}

/** @param {Row} row */
function choose(row) {
  if (view.folders) jump({ folders: false, folder: row.path });
  else visitor.start((signal) => visitSlowest(selection(), equality("file", row.path), signal));
}

/**
 * @param {Row[]} rows
 * @param {string} field
 * @returns {import("./table.js").Column[]}
 */
function columnsOf(rows, field) {
  const size = (/** @type {number | null} */ amount) => (amount ? bytes(amount) : "");
  const filter = (/** @type {Row} */ row) => jump({ where: equality(field, row.path) });

  return [
    {
      title: view.folders ? "folder" : "file",
      style: "text wide",
      sort: "path",
      show: (row) => make("bdi", "", `\u200e${shown(row.path)}\u200e`),
    },
    { title: "calls", sort: "-calls", show: (row) => count(row.calls) },
    { title: "time", sort: "-time", show: (row) => timeCell(row.time) },
    { style: "gauge", show: meterOf(rows, "time") },
    { title: "read", sort: "-read", show: (row) => size(row.read) },
    { title: "written", sort: "-written", show: (row) => size(row.written) },
    { show: (row) => actionButton("Filter", () => filter(row)) },
  ];
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const field = view.folders ? "dir" : "file";
  const sorting = chosenSort("fileSort", SORTS);
  const words = [
    ...["--where", view.folder === null ? "has(file)" : equality("dir", view.folder)],
    ...["--group-by", `path=${field},op`, "--agg", "count,sum:dur,sum:size", "--then"],
    ...["--group-by", "path", "--agg", TOTALS, "--sort", sorting.current],
  ];

  showTools();

  const answer = await recall(
    "question",
    { ...selection(), words: JSON.stringify(words), limit: MOST_ROWS + 1 },
    signal,
  );
  const rows = answer.rows.slice(0, MOST_ROWS);

  find("#files .body").replaceChildren(
    rows.length
      ? tableOf(columnsOf(rows, field), rows, choose, { sorting })
      : remark("No call on a file starts here."),
    answer.rows.length > MOST_ROWS ? remark(`The first ${count(MOST_ROWS)}.`) : "",
    ...aggregatedRemarks(answer),
  );
}

/** @type {import("./panels.js").Panel} */
export const FILES = {
  subject: "calls that start in",
  settings: () => [view.folders, view.folder, view.fileSort],
  load,
};
