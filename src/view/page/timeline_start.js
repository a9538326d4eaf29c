// What the rest of the page asks of the timeline.

import { pause } from "./api.js";
import { startDetails } from "./details.js";
import { startGestures } from "./gestures.js";
import { measureLabels, startGutter } from "./gutter.js";
import { startKeys } from "./keys.js";
import { firstPicture, forgetPictures } from "./pictures.js";
import { levels } from "./rows.js";
import { startSearch } from "./search.js";
import { change, run, view } from "./state.js";
import { trackOf } from "./threads.js";
import { findPresence, loadExtras, rebuild, startTimeline } from "./timeline.js";
import { numbersOf, spelt } from "./track_sets.js";

export { nested } from "./pictures.js";
export { goTo, goToEvent } from "./place.js";
export { EVENT_FIELDS, hostOf, trackOf, withoutProfilerSpan } from "./threads.js";
export { drawTimeline } from "./timeline.js";

const HEAD_START_MS = 500;

/**
 * The run whose tracks the view's numbers stand for.
 * @type {import("./timeline_state.js").Run}
 */
let known;

/**
 * Once the run is known, and the view is the URL's. It returns with the first picture, so that
 * other requests do not slow that; or soon without it.
 * @param {Promise<void>} coloured  the rows are listed meanwhile
 * @param {AbortSignal} signal
 */
export async function startTracks(coloured, signal) {
  known = run;
  rebuild();
  measureLabels();
  await coloured;
  startTimeline();
  for (const start of [startGutter, startGestures, startKeys, startDetails, startSearch]) start();
  await Promise.race([firstPicture, pause(HEAD_START_MS, signal)]);
}

/** Gives the view the numbers that its tracks have now. */
function renumber() {
  const old = known.tracks;
  const now = (/** @type {number} */ track) => (old[track] && trackOf(old[track])) ?? track;
  const renamed = (/** @type {string[]} */ keys) =>
    keys.map((key) => key.replace(/(?<=[trhq])\d+/g, (track) => String(now(Number(track)))));
  const { event, region, toggled, pin, hide, moved } = view;
  const heights = [...levels];

  levels.clear();
  for (const [key, count] of heights) levels.set(renamed([key])[0], count);
  rebuild();
  change({
    event: event && { ...event, track: now(event.track) },
    top: view.top && now(view.top),
    region: region && spelt(numbersOf(region, old.length).map(now)),
    toggled: renamed(toggled),
    pin: renamed(pin),
    hide: renamed(hide),
    moved: renamed(moved),
  });
}

/** The run has grown. */
export function reloadTimeline() {
  if (known.version !== run.version) renumber();
  known = run;
  forgetPictures();
  findPresence(0);
  loadExtras();
}
