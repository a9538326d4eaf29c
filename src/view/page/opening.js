// The first requests. The page runs this ahead of its other scripts, so the server works while
// those load.

import { query, request } from "./api.js";

const COLOURED_NAMES = 1000;

/**
 * The names that get colours of their own.
 * @param {AbortSignal} [signal]
 */
export async function listMainNames(signal) {
  const { rows } = await query({ "group-by": "name", limit: COLOURED_NAMES }, signal);
  return rows.map(({ name }) => name);
}

export const opening = request("run", {}).then(async (response) => {
  // Asked any sooner, the server would open the run a second time for the names.
  const names = listMainNames();

  names.catch(() => {});
  return { described: await response.json(), names };
});

// Both may fail before main.js is there to say so.
opening.catch(() => {});
