// What the user takes from the page: the same pfw-query command, and the window for Perfetto.

import { Latest, Refusal, request } from "./api.js";
import { find, make, showMessage } from "./dom.js";
import { typedTime } from "./format.js";
import { namesQuestion } from "./names.js";
import { shellWord } from "./shell.js";
import { clippedSelection, run, scope, selection, view } from "./state.js";
import { withoutProfilerSpan } from "./timeline_start.js";

const downloader = new Latest();

/** A flag that is given twice is ORed, so what the page adds to the server's own flags is ANDed
 * in one expression. */
function command() {
  const range = scope();
  const given = (/** @type {string} */ name) => run.flags.filter(([flag]) => flag === name);
  const needsTest = range && given("ts").length;
  const tests = [
    given("where")
      .map(([, test], _, all) => (all.length > 1 ? `(${test})` : test))
      .join(" or "),
    view.where,
    selection().region,
    withoutProfilerSpan(),
    needsTest ? `start >= ${typedTime(range.from)} and start < ${typedTime(range.to)}` : "",
  ].filter(Boolean);

  const flags = run.flags.filter(([flag]) => flag !== "where");
  if (tests.length)
    flags.push(["where", tests.length > 1 ? `(${tests.join(") and (")})` : tests[0]]);
  if (range && !needsTest) flags.push(["ts", selection().ts]);
  for (const [flag, value] of Object.entries(namesQuestion())) {
    if (value) flags.push(value === true ? [flag] : [flag, value]);
  }

  const words = flags.flatMap(([flag, ...value]) => [`--${flag}`, ...value]);
  return ["pfw-query", ...run.paths, ...words].map(shellWord).join(" ");
}

async function copyCommand() {
  const text = command();
  const title = await navigator.clipboard.writeText(text).then(
    () => "Copied: this gives the table of names",
    () => "This gives the table of names",
  );
  showMessage(title, text);
}

/** @param {AbortSignal} signal */
async function download(signal) {
  const button = /** @type {HTMLButtonElement} */ (find("#export"));
  button.disabled = true;
  try {
    const selected = clippedSelection();
    const trace = await (await request("export", selected, signal)).blob();
    const name = `pfw-${selected.during.replace("..", "-") || "run"}.json`;
    const link = Object.assign(make("a", ""), { href: URL.createObjectURL(trace), download: name });
    link.click();
    URL.revokeObjectURL(link.href);
  } catch (error) {
    if (!(error instanceof Refusal) || error.status !== 422) throw error;
    showMessage("Too much for a download", error.message);
  } finally {
    button.disabled = false;
  }
}

export function startTakeaways() {
  find("#copy").addEventListener("click", copyCommand);
  find("#export").addEventListener("click", () => downloader.start(download));
}
