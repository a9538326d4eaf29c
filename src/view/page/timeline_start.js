// What the rest of the page asks of the timeline.

import { startDetails } from "./details.js";
import { startGestures } from "./gestures.js";
import { startTimeline } from "./timeline.js";

export { learnTracks, trackOf } from "./rows.js";
export { drawTimeline, revealTrack } from "./timeline.js";

/**
 * Once the run is known, and the view is the URL's.
 * @param {AbortSignal} signal
 */
export async function startTracks(signal) {
  await startTimeline(signal);
  startGestures();
  startDetails();
}
