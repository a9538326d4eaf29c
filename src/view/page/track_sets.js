// Sets of tracks: as ranges of their numbers, such as 0-3_7, and as tests of events.

import { allOf, equality } from "./format.js";

/** @typedef {import("./timeline_state.js").Track} Track */

/** @type {("run_dir" | "rank" | "host" | "pid" | "tid")[]} */
const FIELDS = ["run_dir", "rank", "host", "pid", "tid"];

/**
 * @template Item, Key
 * @param {Iterable<Item>} items
 * @param {(item: Item) => Key} keyOf
 */
export function grouped(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/**
 * The first and the last of each stretch of consecutive numbers.
 * @param {number[]} numbers
 */
function rangesOf(numbers) {
  /** @type {[number, number][]} */
  const ranges = [];
  for (const number of [...new Set(numbers)].sort((a, b) => a - b)) {
    const last = ranges[ranges.length - 1];
    if (last && last[1] === number - 1) last[1] = number;
    else ranges.push([number, number]);
  }
  return ranges;
}

/** @param {number[]} numbers */
export function spelt(numbers) {
  return rangesOf(numbers)
    .map(([first, last]) => (first === last ? first : `${first}-${last}`))
    .join("_");
}

/**
 * @param {string} text
 * @param {number} end  above every number
 */
export function numbersOf(text, end) {
  const ranges = [...text.matchAll(/(\d+)(?:-(\d+))?/g)];
  const isListed = new Uint8Array(end);

  for (const [, first, last] of ranges) isListed.fill(1, Number(first), Number(last || first) + 1);
  return [...isListed.keys()].filter((number) => isListed[number]);
}

/**
 * Values whose tracks are all chosen become ranges, so that the test is short for any number.
 * @param {Track[]} tracks  which agree in the fields before this one
 * @param {Set<Track>} chosen
 * @param {number} place  of the field
 * @returns {string}
 */
function testFrom(tracks, chosen, place) {
  const field = FIELDS[place];
  const groups = [...grouped(tracks, (track) => track[field])];
  if (tracks.every((track) => chosen.has(track))) return "";
  if (groups.length === 1) return testFrom(tracks, chosen, place + 1);

  const numbered = groups.filter(([value]) => typeof value === "number");
  const isWhole = (/** @type {Track[]} */ group) => group.every((track) => chosen.has(track));
  numbered.sort(([a], [b]) => Number(a) - Number(b));

  const ranges = rangesOf([...numbered.keys()].filter((at) => isWhole(numbered[at][1])));
  const rest = groups.filter(
    ([value, group]) =>
      !(typeof value === "number" && isWhole(group)) && group.some((track) => chosen.has(track)),
  );
  return [
    ...ranges.map(([first, last]) =>
      first === last
        ? equality(field, numbered[first][0])
        : `${field} >= ${numbered[first][0]} and ${field} <= ${numbered[last][0]}`,
    ),
    ...rest.map(([value, group]) =>
      allOf(equality(field, value), testFrom(group, chosen, place + 1)),
    ),
  ].join(" or ");
}

/**
 * A --where expression for the events of some tracks, or "" if they are all.
 * @param {Track[]} tracks
 * @param {number[]} numbers  at least one
 */
export function tracksTest(tracks, numbers) {
  return testFrom(tracks, new Set(numbers.map((number) => tracks[number])), 0);
}
