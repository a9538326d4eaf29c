// Starts the page: loads the run, and ties the parts to the view.

import { takeRun } from "./about.js";
import { Latest, token } from "./api.js";
import { find } from "./dom.js";
import { checkFilter, startFilter } from "./filter.js";
import { startLive } from "./live.js";
import { opening } from "./opening.js";
import { drawOverview, startOverview } from "./overview.js";
import { reloadPanel, startPanels } from "./panels.js";
import { change, run, viewInUrl } from "./state.js";
import { startTakeaways } from "./takeaway.js";
import { assignColours, setTheme } from "./theme.js";
import { drawTimeline, nested, startTracks } from "./timeline_start.js";

const viewLoader = new Latest();

function redraw() {
  if (!run) return;
  drawOverview();
  drawTimeline();
}

/** @param {AbortSignal} signal */
async function followUrl(signal) {
  const wanted = viewInUrl();
  change({ ...wanted, where: (await checkFilter(wanted.where, signal)) ? wanted.where : "" });
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const { described, names } = await opening;

  await takeRun(described, signal);
  await followUrl(signal);
  await startTracks(names.then(assignColours), signal);

  for (const start of [startOverview, startFilter, startTakeaways, startLive]) {
    start();
  }
  startPanels(nested);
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
