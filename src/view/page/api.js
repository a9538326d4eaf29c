// Calls to the server, and what the page shows while they wait or when they fail.

import { find } from "./dom.js";

/**
 * @typedef {Record<string, string | number | boolean | undefined>} Parameters
 * @typedef {Record<string, any>} Row  as pfw-query --format json has it: times in microseconds
 * @typedef {{rows: Row[], lines: string[], groups: number, leftOut: number,
 *            estimated: number}} Answer
 */

export const token = new URLSearchParams(location.hash.slice(1)).get("token") || "";

/** The server understood a call, and would not answer it. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

let waiting = 0;

export function isBusy() {
  return waiting > 0;
}

/**
 * Shows the page as loading until the work is done.
 * @template Result
 * @param {Promise<Result>} work
 */
async function busyWith(work) {
  waiting++;
  document.body.classList.add("loading");
  try {
    return await work;
  } finally {
    document.body.classList.toggle("loading", --waiting > 0);
  }
}

/**
 * A parameter that is undefined, false or empty is left out. Aborting stops the server's work too.
 * @param {string} name
 * @param {Parameters} parameters
 * @param {AbortSignal} [signal]
 */
export async function request(name, parameters, signal) {
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) {
    if (value || value === 0) search.set(key, String(value));
  }

  const headers = { Authorization: `Bearer ${encodeURIComponent(token)}` };
  const response = await fetch(`api/${name}?${search}`, { headers, signal });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

/**
 * @param {string} name
 * @param {Parameters} parameters
 * @param {AbortSignal} [signal]
 */
export async function call(name, parameters, signal) {
  return (await request(name, parameters, signal)).json();
}

/**
 * @param {Parameters} parameters
 * @param {AbortSignal} [signal]
 * @returns {Promise<Answer>}
 */
export function query(parameters, signal) {
  return call("query", parameters, signal);
}

const KEPT_REPLIES = 16;

/** @type {Map<string, any>} */
export const keptReplies = new Map();

/**
 * As call, but a recent reply to the same call will do.
 * @param {string} name
 * @param {Parameters} parameters
 * @param {AbortSignal} signal
 */
export async function recall(name, parameters, signal) {
  const key = JSON.stringify([name, parameters]);
  const reply = keptReplies.get(key) || (await call(name, parameters, signal));

  keptReplies.delete(key);
  keptReplies.set(key, reply);
  for (const old of [...keptReplies.keys()].slice(0, -KEPT_REPLIES)) keptReplies.delete(old);
  return reply;
}

/** @param {unknown} error */
export function showFailure(error) {
  // The tracks have changed, and the timeline will ask again once it knows the new ones.
  if (
    error instanceof Refusal &&
    error.status === 409 &&
    document.querySelector("#live[aria-pressed=true]")
  )
    return;

  const isNetwork = error instanceof TypeError && /fetch|network|load failed/i.test(error.message);
  const cause = error instanceof Error ? error.message : String(error);

  find("#failure p").textContent = isNetwork
    ? "The server has gone. Start pfw-view again and open its new URL, or check the SSH tunnel."
    : `${cause[0].toUpperCase()}${cause.slice(1)}.`;
  find("#failure").hidden = false;
  find("#notice").hidden = true;
  document.body.classList.add("failed");
  if (!isNetwork && !(error instanceof Refusal)) throw error;
}

/**
 * Waits, unless the signal comes first.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 */
export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    setTimeout(resolve, milliseconds);
    signal.addEventListener("abort", () => reject(new DOMException("left", "AbortError")));
  });
}

/** Work of which only the latest matters: starting it abandons what was going on. */
export class Latest {
  constructor() {
    this.controller = new AbortController();
  }

  /** @param {(signal: AbortSignal) => Promise<unknown>} work */
  start(work) {
    this.controller.abort();
    this.controller = new AbortController();

    const { signal } = this.controller;
    return busyWith(work(signal)).catch((error) => {
      if (!signal.aborted) showFailure(error);
    });
  }
}

/** How long a view must stay before it is worth a sharper picture. */
const SETTLED_MS = 250;

/**
 * Gets a picture quickly, and again in full detail if that one was blurred.
 * @template {{blurred: boolean}} Picture
 * @param {string} name
 * @param {Parameters} parameters
 * @param {AbortSignal} signal
 * @param {(picture: Picture) => void} take
 */
export async function callTwice(name, parameters, signal, take) {
  const quick = await call(name, parameters, signal);
  take(quick);
  if (quick.blurred) {
    await pause(SETTLED_MS, signal);
    take(await call(name, { ...parameters, fine: true }, signal));
  }
}
