// Where the rows are scrolled to, which holds while they grow, shrink, come and go.

import { find } from "./dom.js";
import { fixed, placeRows, rows, screenTop, scrolledRows, scroller } from "./rows.js";
import { change, view, watch } from "./state.js";

/** @typedef {import("./rows.js").Row} Row */

/**
 * Scrolls to a place again after each change of the rows, until the user takes over.
 * @type {(() => void) | null}
 */
let keeper = null;
let ownTop = 0;

/** @param {() => void} scroll */
export function keepScrolling(scroll) {
  keeper = scroll;
  scroll();
  ownTop = scroller.scrollTop;
}

/** @param {Row} row */
export function showsTracks({ node, isFolded }) {
  return isFolded || !node.children.length;
}

/**
 * Notes the row of the chosen event and the others in sight, and gives a function that puts the
 * first of them that is left back in its place.
 */
function anchor() {
  const visible = scroller.scrollTop ? scrolledRows() : [];
  const chosen = visible.filter(({ node }) => node.track === (view.event?.track ?? -1));
  const places = [...chosen, ...visible].map((row) => ({ row, y: screenTop(row) - fixed.height }));

  return () => {
    for (const { row, y } of places) {
      const now = rows.find(
        (one) => one.node.key === row.node.key && one.isPinned === row.isPinned,
      );
      if (!now) continue;

      // A row that has shrunk stays in sight.
      scroller.scrollTop = now.top - fixed.height - (y > -now.height ? y : 0);
      return;
    }
  };
}

/** @param {() => void} work  changes the rows */
export function keepingPlace(work) {
  if (scroller.scrollTop !== ownTop) keeper = null;

  const scroll = keeper || anchor();
  work();
  find("#extent").style.height = `${placeRows()}px`;
  scroll();
  ownTop = scroller.scrollTop;
}

function firstTrackInSight() {
  return (scroller.scrollTop && scrolledRows().find(showsTracks)?.node.tracks[0]) || 0;
}

function scrollToTop() {
  const shows = (/** @type {Row} */ row) =>
    !row.isPinned && showsTracks(row) && row.node.tracks.includes(view.top);
  const row = view.top ? rows.find(shows) : undefined;
  scroller.scrollTop = row ? row.top - fixed.height : 0;
}

/** Back and a link give the first track in sight. */
function followTop() {
  if (view.top !== firstTrackInSight()) keepScrolling(scrollToTop);
}

export function startScrolling() {
  scroller.addEventListener("pointerdown", () => (keeper = null));
  scroller.addEventListener("scroll", () => {
    if (scroller.scrollTop !== ownTop) keeper = null;
    if (keeper !== scrollToTop) change({ top: firstTrackInSight() });
  });
  watch(["top"], followTop);
  followTop();
}
