// What leads from one track to another: a launch and its GPU work, a flow, and a message.

import { query } from "./api.js";
import { allOf, among, nanosecondsOf, typedTime } from "./format.js";
import { run } from "./state.js";
import { EVENT_FIELDS, choiceOf, gpu, hasKey, trackOf } from "./threads.js";
import { grouped, tracksTest } from "./track_sets.js";

/**
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./timeline_state.js").Choice} Choice
 * @typedef {{track: number, time: number, event: Choice | null}} End  the event, if that is known
 * @typedef {{kind: "launch" | "flow" | "message", name: string, from: End, to: End}} Link
 *
 * @typedef {object} Scheme  of events that are linked by an argument
 * @property {Link["kind"]} kind
 * @property {string} test  selects them
 * @property {string} key
 * @property {(row: Row) => string} scope  within which a key is unique
 * @property {(rows: Row[]) => [Row, Row][]} pair  of those with one key, in order of time
 */

/** More would hide the events. */
const MOST_LINKS = 300;
const MOST_ENDS = 10 * MOST_LINKS;
/** Encoded, it must fit in a request. */
const LONGEST_TEST = 16000;
const MESSAGE = "cat == communication and name == message and has(dur)";

/**
 * Each end of a flow leads to the next.
 * @param {Row[]} rows
 * @param {(from: Row, to: Row) => boolean} isJoined
 * @returns {[Row, Row][]}
 */
function chained(rows, isJoined) {
  return rows.flatMap((to, place) =>
    place && isJoined(rows[place - 1], to) ? [[rows[place - 1], to]] : [],
  );
}

/**
 * Of launches with one correlation the last is the innermost, which leads to all of the work.
 * @param {Row[]} rows
 * @returns {[Row, Row][]}
 */
function launchPairs(rows) {
  const launch = rows.filter(({ cat }) => gpu.launches.has(cat)).pop();
  return launch ? rows.filter(({ cat }) => gpu.work.has(cat)).map((work) => [launch, work]) : [];
}

/** @returns {Scheme[]} */
function schemes() {
  const rankOf = (/** @type {Row} */ row) => `${row.rank ?? row.host} ${row.run_dir}`;
  const isSet = (/** @type {unknown} */ flag) => !!flag && flag !== "false";
  /** @type {(Scheme | false)[]} */
  const all = [
    ...[...gpu.correlations].map((key) => ({
      kind: /** @type {"launch"} */ ("launch"),
      test: among("cat", [...gpu.work, ...gpu.launches]),
      key,
      scope: rankOf,
      pair: launchPairs,
    })),
    hasKey("ph") && {
      kind: "flow",
      test: "kind == instant and args.ph in (s, t, f)",
      key: "args.id",
      scope: (row) => `${rankOf(row)} ${row.cat} ${row.name}`,
      pair: (rows) => chained(rows, (from, to) => from.ph !== "f" && to.ph !== "s"),
    },
    hasKey("bind_id") && {
      kind: "flow",
      test: "has(args.bind_id)",
      key: "args.bind_id",
      scope: rankOf,
      pair: (rows) => chained(rows, (from, to) => isSet(from.leaves) && isSet(to.enters)),
    },
  ];
  return all.flatMap((scheme) => scheme || []);
}

/**
 * @param {Row} row
 * @returns {End | null}
 */
function endOf(row) {
  const event = choiceOf(row);
  return event && { track: event.track, time: event.start, event: row.dur === null ? null : event };
}

/**
 * @param {Scheme} scheme
 * @param {import("./api.js").Parameters & {also: string}} place
 * @param {AbortSignal} signal
 * @returns {Promise<Link[] | null>}
 */
async function pairedLinks({ kind, test, key, scope, pair }, place, signal) {
  // As a text, since an id may have more digits than a double.
  const id = `id=match(${key}, ".+")`;
  const fields = `${EVENT_FIELDS},${id},ph=args.ph,enters=args.flow_in,leaves=args.flow_out`;
  const near = { ...place, also: allOf(place.also, test, `has(${key})`), fields };
  const seeds = (await query({ ...near, limit: MOST_ENDS }, signal)).rows;
  const groupOf = (/** @type {Row} */ row) => `${row.id} ${scope(row)}`;
  const wanted = new Set(seeds.map(groupOf));
  if (!seeds.length) return [];
  if (seeds.length === MOST_ENDS) return null;

  const ranks = seeds.map(({ rank }) => rank);
  const ids = seeds.map((row) => row.id);
  const also = allOf(test, !ranks.includes(null) && among("rank", ranks), among(key, ids));
  if (also.length > LONGEST_TEST) return null;

  const { rows } = await query({ also, fields, sort: "start,-ph", limit: 4 * MOST_ENDS }, signal);

  return [...grouped(rows, groupOf)].flatMap(([group, ends]) =>
    (wanted.has(group) ? pair(ends) : []).flatMap(([first, second]) => {
      const [from, to] = [endOf(first), endOf(second)];
      return from && to ? [{ kind, name: second.name, from, to }] : [];
    }),
  );
}

/**
 * Paraver's, which last from the send to the receive. Its tasks have one process each.
 * @param {number[]} tracks
 * @param {string} during
 * @param {AbortSignal} signal
 * @returns {Promise<Link[] | null>}
 */
async function messageLinks(tracks, during, signal) {
  const ranks = tracks.flatMap((track) => run.tracks[track].rank ?? []);
  if (!hasKey("to_rank") || !ranks.length) return [];

  const also = allOf(MESSAGE, `${among("rank", ranks)} or ${among("args.to_rank", ranks)}`);
  const fields = `${EVENT_FIELDS},to_rank=args.to_rank,to_tid=args.to_tid`;
  const { rows } = await query({ also, during, fields, limit: MOST_LINKS + 1 }, signal);
  if (rows.length > MOST_LINKS) return null;

  const owners = new Map(run.tracks.map((track) => [`${track.rank} ${track.run_dir}`, track]));

  return rows.flatMap((row) => {
    const track = trackOf({ ...owners.get(`${row.to_rank} ${row.run_dir}`), tid: row.to_tid });
    // A receive ends when its message comes, and an event does not hold its end.
    const time = nanosecondsOf(row.start) + Math.max(nanosecondsOf(row.dur) - 1, 0);
    const from = endOf(row);
    if (!from || track === undefined) return [];
    return [
      {
        kind: "message",
        name: row.name,
        from: { ...from, event: null },
        to: { track, time, event: null },
      },
    ];
  });
}

export function hasLinks() {
  return schemes().length > 0 || hasKey("to_rank");
}

/**
 * Those that touch some tracks in a window; or null, if they are too many.
 * @param {number[]} tracks  at least one
 * @param {import("./state.js").Window} window
 * @param {AbortSignal} signal
 */
export async function findLinks(tracks, { from, to }, signal) {
  const during = `${typedTime(Math.max(from, 0))}..${typedTime(Math.max(to, 1))}`;
  const place = { also: tracksTest(run.tracks, tracks), during };
  const found = await Promise.all([
    ...schemes().map((scheme) => pairedLinks(scheme, place, signal)),
    messageLinks(tracks, during, signal),
  ]);
  if (found.includes(null)) return null;

  // A profile has a flow for each launch too.
  const links = found.flatMap((some) => some || []);
  const alike = grouped(links, (link) =>
    [link.from.track, link.from.time, link.to.track, link.to.time].join(),
  );
  return alike.size > MOST_LINKS ? null : [...alike.values()].map(([first]) => first);
}

/**
 * Whether an end is in an event, or in one inside it.
 * @param {End} end
 * @param {Choice} event
 */
export function isWithin({ track, time }, event) {
  const end = event.start + Math.max(event.length, 1);
  return track === event.track && time >= event.start && time < end;
}

/**
 * Null if they are too many.
 * @param {Choice} event
 * @param {AbortSignal} signal
 */
export async function linksOf(event, signal) {
  const window = { from: event.start, to: event.start + Math.max(event.length, 1) };
  const links = hasLinks() ? await findLinks([event.track], window, signal) : [];
  return links && links.filter(({ from, to }) => isWithin(from, event) || isWithin(to, event));
}
