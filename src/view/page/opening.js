// The first requests. The page runs this ahead of its other scripts, so the server works while
// those load.

import { call, query } from "./api.js";

const COLOURED_NAMES = 1000;

/**
 * The names that get colours of their own.
 * @param {AbortSignal} [signal]
 */
export function listMainNames(signal) {
  return query({ "group-by": "name", limit: COLOURED_NAMES }, signal);
}

export const opening = call("run", {}).then(async (described) => ({
  described,
  names: await listMainNames(),
}));

// It may fail before main.js is there to say so.
opening.catch(() => {});
