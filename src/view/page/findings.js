// What pfw-report diagnose finds. A click goes to the place.

import { recall } from "./api.js";
import { find, make, onActivate } from "./dom.js";
import { shown } from "./format.js";
import { remark, sentence } from "./remarks.js";
import { flagsOf } from "./shell.js";
import { change, clippedSelection, extent, jump, view } from "./state.js";
import { actionButton } from "./table.js";
import { allEqual, visitSlowest, visitor } from "./visit.js";

/** @typedef {import("./api.js").Row} Row */

const PLACE = ["rank", "host", "name", "file", "epoch", "step"];

/** The rules weigh all that a job did, so the filter has no part. */
function diagnosedSelection() {
  return { ...clippedSelection(view.range), where: "" };
}

/** @param {Row} finding */
function showEvidence({ command }) {
  jump({ panel: "query", query: flagsOf(command), where: "", held: extent });
}

/** @param {Row} finding */
function visit(finding) {
  const test = allEqual(
    PLACE.flatMap((field) => (finding[field] === null ? [] : [[field, finding[field]]])),
  );

  visitor.start(async (signal) => {
    change({ panel: "findings", where: "" });
    if (!test || !(await visitSlowest(diagnosedSelection(), test, signal))) showEvidence(finding);
  });
}

/** @param {Row} finding */
function itemOf(finding) {
  const share = make("b", "", finding.percent === null ? "!" : `${Math.round(finding.percent)}%`);
  const text = make("span", "", shown(finding.what), make("small", "", shown(finding.advice)));
  const item = make(
    "div",
    "finding",
    share,
    text,
    actionButton("Evidence", () => showEvidence(finding)),
  );

  item.title = "Show the place on the timeline";
  onActivate(item, () => visit(finding));
  return item;
}

/** @param {AbortSignal} signal */
async function load(signal) {
  /** @type {{rows: Row[], sentences: string[], warnings: string[]}} */
  const { rows, sentences, warnings } = await recall("findings", diagnosedSelection(), signal);
  // The first sentences tell the rows again.
  const others = [...sentences.slice(rows.length), ...warnings];

  const items = [...rows.map(itemOf), ...others.map(sentence)];

  find("#findings .body").replaceChildren(
    ...(items.length ? items : [remark("No events to diagnose.")]),
  );
}

/** @type {import("./panels.js").Panel} */
export const FINDINGS = { subject: "in", ignoresWindow: true, settings: () => null, load };
