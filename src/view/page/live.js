// Live mode: takes in what a running job writes, and keeps a window that shows the end there.

import { showProblems, takeRun } from "./about.js";
import { Refusal, call, isBusy, keptReplies, showFailure } from "./api.js";
import { find, showMessage } from "./dom.js";
import { knownValues } from "./filter.js";
import { loadOverview } from "./overview.js";
import { reloadPanel } from "./panels.js";
import { change, extent, run, view, watch } from "./state.js";
import { reloadTimeline } from "./timeline_start.js";

const POLL_MS = 500;

let isPolling = false;

function newest() {
  const { from, to } = view.window;
  return { from: extent.to - (to - from), to: extent.to };
}

async function poll() {
  const { signal } = new AbortController();
  const described = await call("live", { known: run.fingerprint }, signal);
  if (!described) return;

  const before = extent;
  await takeRun(described, signal);

  const { from, to } = view.window;
  const keepsPlace = to < before.to || view.held;

  keptReplies.clear();
  knownValues.clear();
  reloadTimeline();
  if (!keepsPlace) change({ window: from <= before.from ? extent : newest() });
  loadOverview();
  reloadPanel();
}

/** A new state of the run abandons what was asked about the last, so that is awaited. */
async function keepPolling() {
  isPolling = true;
  try {
    while (view.live) {
      if (!isBusy() && !document.hidden) await poll();
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  } catch (error) {
    change({ live: false });
    if (error instanceof Refusal) showMessage("The run cannot be followed", error.message);
    else showFailure(error);
  }
  isPolling = false;
}

function update() {
  find("#live").setAttribute("aria-pressed", String(view.live));
  showProblems();
  if (view.live && !isPolling) keepPolling();
}

/** Once the window has been moved away from the end, this returns there before it turns off. */
function toggle() {
  const isAtEnd = view.window.to === extent.to;
  change(view.live && isAtEnd ? { live: false } : { live: true, window: newest() });
}

export function startLive() {
  find("#live").addEventListener("click", toggle);
  addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
    if (key === "l" && !ctrlKey && !metaKey && !(target instanceof HTMLInputElement)) toggle();
  });
  watch(["live"], update);
  update();
}
