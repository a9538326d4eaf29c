// The tabs under the timeline. Only the open one asks the server.

import { Latest, Refusal, pause } from "./api.js";
import { find, followDrag } from "./dom.js";
import { FILES } from "./files.js";
import { FINDINGS } from "./findings.js";
import { FLAME } from "./flame.js";
import { moment, time } from "./format.js";
import { NAMES } from "./names.js";
import { QUERY } from "./query.js";
import { RANKS } from "./ranks.js";
import { change, scope, selection, view, watch } from "./state.js";

/**
 * @typedef {object} Panel
 * @property {string} subject  the words before "the whole run" or the range that it is about
 * @property {boolean} [ignoresWindow]  only a marked region narrows it
 * @property {() => unknown} settings  what it shows depends on these, and on the selection
 * @property {(signal: AbortSignal) => Promise<void>} load
 */

/** A panel waits until the view has stopped moving for this long. */
const DELAY_MS = 100;
const LEAST_HEIGHT = 70;
const LARGE_SHARE = 0.7;

/** @type {Record<string, Panel>} */
const PANELS = {
  findings: FINDINGS,
  ranks: RANKS,
  names: NAMES,
  flame: FLAME,
  files: FILES,
  query: QUERY,
};

const footer = find("footer");
const tabs = [...footer.querySelectorAll("button")].filter((button) => button.value);
const loader = new Latest();

/** @type {Promise<unknown>} */
let mayLoad = Promise.resolve();
let shown = { tab: "", range: "", all: "" };

/** A link that has a name and no tab is about the table of names. */
function openTab() {
  return Object.keys(PANELS).includes(view.panel)
    ? view.panel
    : view.name === null
      ? "findings"
      : "names";
}

/** @param {import("./state.js").Window | null} range */
function describeScope(range) {
  const tracks = view.region ? ", on the marked tracks" : "";
  if (!range) return `the whole run${tracks}`;

  const length = range.to - range.from;
  const from = moment(range.from, length / 100);
  return `the ${view.range ? "marked " : ""}${time(length)} from ${from}${tracks}`;
}

/** @param {string} refusal  shown in place of the open tab, unless it is empty */
function showSections(refusal = "") {
  for (const part of footer.querySelectorAll("[data-panel]")) {
    const isOpen = part.getAttribute("data-panel") === openTab();
    part.toggleAttribute("hidden", !isOpen || (Boolean(refusal) && part.tagName === "SECTION"));
  }
  Object.assign(find("#refusal"), { textContent: refusal, hidden: !refusal });
}

/**
 * @param {Panel} panel
 * @param {number} delay
 * @param {AbortSignal} signal
 */
async function load(panel, delay, signal) {
  await Promise.all([mayLoad, pause(delay, signal)]);
  try {
    showSections();
    await panel.load(signal);
  } catch (error) {
    if (!(error instanceof Refusal) || error.status === 403 || error.status >= 500) throw error;
    showSections(error.message || "This selection is too long to ask about.");
  }
  if (!signal.aborted) footer.classList.remove("stale");
}

function update() {
  const tab = openTab();
  const panel = PANELS[tab];
  const range = panel.ignoresWindow ? view.range : scope();
  const settings = [tab, view.collapsed, selection(range), panel.settings()];
  const wanted = { tab, range: JSON.stringify(range), all: JSON.stringify(settings) };
  const isMoving = tab === shown.tab && wanted.range !== shown.range;

  find("#unmark").hidden = !view.range && !view.region;
  find("#scope").textContent = `${panel.subject} ${describeScope(range)}`;
  if (wanted.all === shown.all) return;

  shown = wanted;
  footer.classList.toggle("stale", !view.collapsed);
  loader.start(async (signal) =>
    view.collapsed ? undefined : load(panel, isMoving ? DELAY_MS : 0, signal),
  );
}

function arrange() {
  footer.classList.toggle("collapsed", view.collapsed);
  footer.style.height = view.height ? `${Math.max(view.height, LEAST_HEIGHT)}px` : "";
  for (const tab of tabs)
    tab.setAttribute("aria-selected", String(tab.value === openTab() && !view.collapsed));
  showSections(shown.tab === openTab() ? find("#refusal").textContent || "" : "");
}

/** The run has changed. */
export function reloadPanel() {
  shown.all = "";
  update();
}

function startResizing() {
  const toggle = () => change({ collapsed: !view.collapsed });
  const resize = (/** @type {PointerEvent} */ { clientY }) => {
    const height = Math.round(innerHeight - clientY);
    change(height < LEAST_HEIGHT ? { collapsed: true } : { collapsed: false, height });
  };

  find("#divider").addEventListener("pointerdown", (press) => followDrag(press, resize, () => {}));
  find("#collapse").addEventListener("click", toggle);
  find("#enlarge").addEventListener("click", () => {
    const large = Math.round(innerHeight * LARGE_SHARE);
    change({ height: view.height >= large && !view.collapsed ? 0 : large, collapsed: false });
  });
  addEventListener("keydown", ({ key, target }) => {
    if (key === "\\" && !(target instanceof HTMLInputElement)) toggle();
  });
}

/** @param {Promise<unknown>} firstPicture  no panel takes the server's time before it */
export function startPanels(firstPicture) {
  mayLoad = firstPicture;
  for (const tab of tabs) {
    tab.addEventListener("click", () => change({ panel: tab.value, collapsed: false }));
  }
  find("#unmark").addEventListener("click", () => change({ range: null, region: null }));
  startResizing();

  watch(["event"], () => view.event && view.collapsed && change({ collapsed: false }));
  watch(["panel", "name", "height", "collapsed"], arrange);
  watch(/** @type {(keyof typeof view)[]} */ (Object.keys(view)), update);
  new ResizeObserver(update).observe(find("#map"));
  arrange();
  update();
}
