// Starts the page: loads the run, and ties the parts to the view.

import { Latest, call, query, token } from "./api.js";
import { find, make } from "./dom.js";
import { checkFilter, startFilter } from "./filter.js";
import { count, counted, nanosecondsOf, shown, time } from "./format.js";
import { drawOverview, startOverview } from "./overview.js";
import { reloadPanel, startPanels } from "./panels.js";
import { change, extent, run, setRun, viewInUrl } from "./state.js";
import { startTakeaways } from "./takeaway.js";
import { assignColours, setTheme } from "./theme.js";
import { drawTimeline, learnTracks, startTracks } from "./timeline_start.js";

const COLOURED_NAMES = 1000;

const viewLoader = new Latest();

function redraw() {
  if (!run) return;
  drawOverview();
  drawTimeline();
}

/**
 * The events and the ranks. Past the limit on tracks, those no longer tell.
 * @param {AbortSignal} signal
 */
async function totalsOf(signal) {
  if (run.threads > run.tracks.length) {
    return (await query({ agg: "events=count,ranks=distinct(rank)", limit: 1 }, signal)).rows[0];
  }
  return {
    events: run.tracks.reduce((sum, track) => sum + track.count, 0),
    ranks: new Set(run.tracks.map((track) => track.rank).filter((rank) => rank !== null)).size,
  };
}

/** @param {import("./api.js").Row} totals */
function describeRun({ events, ranks }) {
  const names = run.paths.map((path) => shown(path.split("/").pop() || path));
  const title =
    names.length > 2 ? `${names[0]} and ${count(names.length - 1)} more` : names.join(", ");
  const isCut = run.threads > run.tracks.length;

  document.title = `${title} \u2013 pfw-view`;
  find("#title").textContent = title;
  find("#about").title = [...run.paths, ...run.flags.map((flag) => `--${flag.join(" ")}`)].join(
    "\n",
  );
  find("#facts").textContent = [
    counted(events, "event"),
    run.counters && counted(run.counters, "counter sample"),
    time(extent.to - extent.from),
    ranks && counted(ranks, "rank"),
    counted(run.threads, "thread") +
      (isCut ? ` (the first ${count(run.tracks.length)} are shown)` : ""),
    ...run.flags
      .filter(([flag]) => flag !== "index-dir")
      .map((flag) => shown(`--${flag.join(" ")}`)),
  ]
    .filter(Boolean)
    .join(" \u00b7 ");

  find("#problems").hidden = !run.problemCount;
  find("#problems summary").textContent = `The run has ${counted(run.problemCount, "problem")}`;
  find("#problems ul").replaceChildren(
    ...run.problems.map(([path, cause]) => make("li", "", shown(`${path}: ${cause}`))),
  );
}

/** @param {AbortSignal} signal */
async function tellOfEarlyEvents(signal) {
  const where = "start < 0";
  const [{ count: early }] = (await query({ where, agg: "count", limit: 1 }, signal)).rows;

  find("#early").hidden = !early;
  find("#early").textContent =
    `Not on the timeline: ${counted(early, "event")} from another clock, before the run's ` +
    `origin. The tables count them, and the filter \u201c${where}\u201d lists them.`;
}

/**
 * The time that the server's own selection covers. It ends just after the last instant.
 * @param {import("./state.js").Run} described
 * @param {AbortSignal} signal
 */
async function extentOf(described, signal) {
  const whole = { from: 0, to: described.end + 1 + described.interval };
  if (described.flags.every(([flag]) => flag === "index-dir")) return whole;

  const [row] = (await query({ agg: "min:start,max:start,max:dur", limit: 1 }, signal)).rows;
  if (!row || row.min_start === null) return whole;

  const end = nanosecondsOf(row.max_start + Math.max(row.max_dur, 0)) + 1 + described.interval;
  return { from: Math.max(nanosecondsOf(row.min_start), 0), to: Math.min(end, whole.to) };
}

/** @param {AbortSignal} signal */
async function followUrl(signal) {
  const wanted = viewInUrl();
  change({ ...wanted, where: (await checkFilter(wanted.where, signal)) ? wanted.where : "" });
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const described = await call("run", {}, signal);
  setRun(described, await extentOf(described, signal));
  learnTracks();
  describeRun(await totalsOf(signal));
  if (run.startsEarly) await tellOfEarlyEvents(signal);

  const { rows } = await query({ "group-by": "name", limit: COLOURED_NAMES }, signal);
  assignColours(rows.map((row) => row.name));
  await followUrl(signal);
  await startTracks(signal);

  for (const start of [startOverview, startFilter, startTakeaways]) {
    start();
  }
  startPanels(Promise.resolve());
  new ResizeObserver(redraw).observe(find("main"));
}

function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    const chosen = localStorage.getItem("theme");
    setTheme(chosen ? chosen === "dark" : system.matches);
    redraw();
    if (run) reloadPanel();
  };

  system.addEventListener("change", apply);
  find("#theme").addEventListener("click", () => {
    const isDark = document.documentElement.classList.contains("dark");
    localStorage.setItem("theme", isDark ? "light" : "dark");
    apply();
  });
  apply();
}

function startFrame() {
  for (const dialog of document.querySelectorAll("dialog")) {
    find(`#${dialog.id} button`).addEventListener("click", () => dialog.close());
  }
  find("#help").addEventListener("click", () =>
    /** @type {HTMLDialogElement} */ (find("#keys")).showModal(),
  );
  find("#failure button").addEventListener("click", () => location.reload());

  addEventListener("hashchange", () => {
    const isSameServer = new URLSearchParams(location.hash.slice(1)).get("token") === token;
    if (run && isSameServer) viewLoader.start(followUrl);
    else location.reload();
  });
}

startTheme();
startFrame();
new Latest().start(load);
