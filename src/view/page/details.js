// The chosen event: every field, its stack, and what it is linked to.

import { Latest, query } from "./api.js";
import { find, make, swatch } from "./dom.js";
import {
  allOf,
  bytes,
  count,
  equality,
  exactTime,
  moment,
  nanosecondsOf,
  shortName,
  shown,
  time,
} from "./format.js";
import { isWithin, linksOf } from "./links.js";
import { stepTo } from "./place.js";
import { NESTING_FIELDS, ancestorsOf, covering, eventTest, isEvent, rowOf } from "./relatives.js";
import { remark } from "./remarks.js";
import { change, jump, run, view, watch } from "./state.js";
import { colourOf } from "./theme.js";
import { EVENT_FIELDS, choiceOf, gpu, hostOf, isInvented, trackName } from "./threads.js";

/**
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./timeline_state.js").Choice} Choice
 * @typedef {[string, unknown]} Field  its value is a text, a number or an element
 */

const FIELDS = `${EVENT_FIELDS},size,file,calls,trace`;
const MOST_SIMULTANEOUS = 200;
const MOST_LISTED_LINKS = 8;
const LINK_WORDS = {
  launch: ["launched by", "launches"],
  flow: ["flow from", "flow to"],
  message: ["received from", "sent to"],
};

const loader = new Latest();
const follower = new Latest();

/**
 * Timestamps and hashes have more digits than a double, so numbers are read as text.
 * @param {string} line
 */
function parseExactly(line) {
  return JSON.parse(
    line.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (word) =>
      word[0] === '"' ? word : `"${word}"`,
    ),
  );
}

/**
 * @param {string} key
 * @param {unknown} value
 * @returns {[string, unknown][]}
 */
function flatten(key, value) {
  if (Array.isArray(value))
    return [[key, JSON.stringify(value).replace(/"(-?[\d.eE+-]+)"/g, "$1")]];
  if (value === null || typeof value !== "object") return [[key, value]];
  return Object.entries(value).flatMap(([inner, item]) =>
    flatten(key ? `${key}.${inner}` : inner, item),
  );
}

/** @param {number} nanoseconds */
function exactMoment(nanoseconds) {
  return moment(nanoseconds, nanoseconds % 1000 ? 1 : 1000);
}

/**
 * @param {Row} row
 * @param {Choice} event
 * @param {number | null} self  in microseconds
 * @returns {Field[]}
 */
function timesOf(row, { start, length }, self) {
  const dur = row.dur === null ? null : exactTime(nanosecondsOf(row.dur));
  if (row.kind === "aggregated") {
    return [
      ["calls", `${count(row.calls)}, aggregated`],
      ["dur", dur && `${dur} on average`],
      ["start", exactMoment(start)],
    ];
  }
  return [
    ["dur", dur],
    ["self", self === null ? null : exactTime(nanosecondsOf(self))],
    ["start", exactMoment(start)],
    ["end", dur && exactMoment(start + length)],
  ];
}

/**
 * The engine's fields, which have real names for hashes, and then the rest of the record.
 * @param {Row} row
 * @param {string} line
 * @param {Choice} event
 * @returns {Field[]}
 */
function fieldsOf(row, line, event) {
  const { args, ...record } = parseExactly(line);
  const known = Object.entries({
    name: shortName(row.name) === shown(row.name) ? null : row.name,
    cat: row.cat,
    size:
      row.size === null ? null : bytes(row.size) + (row.kind === "aggregated" ? " on average" : ""),
    file: row.file,
    track: trackName(event.track),
    host: hostOf(row) || null,
    pid: isInvented(row.pid) ? null : row.pid,
    tid: isInvented(row.tid) ? null : row.tid,
  });
  const rest = flatten("", record).filter(([key]) => !(key in row));

  return [...known.slice(1), ...flatten("args", args), ...rest, known[0], ["trace", row.trace]];
}

/**
 * @param {string} name
 * @param {string} note
 * @param {() => void} action
 */
function linkTo(name, note, action) {
  const button = Object.assign(make("button", "link", shortName(name)), { title: shown(name) });
  button.addEventListener("click", action);
  return make("div", "", button, " ", make("small", "", note));
}

/** @param {Row} row */
function linkToRow(row, note = time(nanosecondsOf(row.dur))) {
  return linkTo(row.name, note, () => stepTo(choiceOf(row), jump));
}

/** @param {import("./links.js").End} end */
function follow({ track, time: now, event }) {
  follower.start(async (signal) => {
    const holders = event ? [] : await covering(run.tracks[track], now, signal);
    const row = holders.filter(({ cat }) => cat !== "communication").pop();
    stepTo(event || (row ? choiceOf(row) : null), jump);
  });
}

/**
 * @param {import("./links.js").Link[]} links
 * @param {Choice} event
 * @returns {Field[]}
 */
function linkFields(links, event) {
  return Object.entries(LINK_WORDS).flatMap(([kind, words]) =>
    words.map((word, isOutgoing) => {
      const some = links.filter(
        (link) => link.kind === kind && isWithin(isOutgoing ? link.from : link.to, event),
      );
      const listed = some.slice(0, MOST_LISTED_LINKS).map(({ from, to }) => {
        const end = isOutgoing ? to : from;
        const name = end.event ? end.event.name : trackName(end.track);
        const note = `${time(to.time - from.time)} ${isOutgoing ? "later" : "earlier"}`;
        return linkTo(name, note, () => follow(end));
      });
      const more =
        some.length > listed.length ? [`and ${count(some.length - listed.length)} more`] : [];
      return /** @type {Field} */ ([
        word,
        some.length ? make("div", "", ...listed, ...more) : null,
      ]);
    }),
  );
}

/**
 * The operator over the launch of GPU work, and then the launch.
 * @param {Row} row
 * @param {Row[]} ancestors
 * @returns {Field}
 */
function launchField(row, ancestors) {
  const launch = ancestors[ancestors.length - 1];
  if (!launch) return ["launched by", null];

  const [operator] = ancestors.filter(({ name }) => name === row.operator).slice(-1);
  const earlier = `${time(nanosecondsOf(row.start - launch.start))} earlier`;
  const calls = [...(operator ? [linkToRow(operator)] : []), linkToRow(launch, earlier)];
  return ["launched by", make("div", "", ...calls)];
}

/**
 * The box of an aggregated row stands for all rows of its name and bucket on the thread. Null if
 * there is only the one.
 * @param {Row} row
 * @param {Choice} event
 * @param {AbortSignal} signal
 * @returns {Promise<Field[] | null>}
 */
async function mergedFields(row, event, signal) {
  const also = allOf(eventTest(event), "kind == aggregated", equality("name", row.name));
  const agg = "count,mean:dur,sum:size,files=distinct(file)";
  const [all] = (await query({ also, agg, limit: 1 }, signal)).rows;
  if (all.count <= row.calls) return null;

  return [
    ...timesOf({ ...row, calls: all.count, dur: all.mean_dur }, event, null),
    ["size", all.sum_size === null ? null : `${bytes(all.sum_size)} in all`],
    ["files", all.files ? count(all.files) : null],
    ["track", trackName(event.track)],
    ["rows", "several, which differ in a file or another argument"],
  ];
}

/** @param {Field[]} fields */
function show(fields) {
  const cells = fields
    .filter(([, value]) => value !== null && value !== undefined)
    .flatMap(([key, value]) => [
      make("dt", "", shown(key)),
      make("dd", "", value instanceof Node ? value : shown(String(value))),
    ]);
  find("#details .body").replaceChildren(make("dl", "", ...cells));
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const { event } = view;
  find("#details").hidden = !event;
  if (!event) return;

  const parameters = { also: eventTest(event), fields: FIELDS, lines: true };
  find("#details h2 span").replaceChildren(swatch(colourOf(event.name)), shortName(event.name));

  const { rows, lines } = await query({ ...parameters, limit: MOST_SIMULTANEOUS }, signal);
  const place = rows.findIndex((one) => isEvent(one, event));
  if (place < 0) {
    find("#details .body").replaceChildren(remark("The run no longer has this event."));
    return;
  }

  const isAggregated = rows[place].kind === "aggregated";
  const merged = isAggregated && (await mergedFields(rows[place], event, signal));
  if (merged) {
    show(merged);
    return;
  }

  // The nesting of a large run may take a while, so the rest does not wait for it.
  const [row, isWork] = [rows[place], gpu.work.has(rows[place].cat)];
  const own = fieldsOf(row, lines[place], event);
  show([...timesOf(row, event, null), ...own]);

  const nested = await rowOf(event, NESTING_FIELDS + (isWork ? ",operator" : ""), signal);
  const ancestors = nested ? await ancestorsOf(nested, signal) : [];
  const stack = [...ancestors].reverse().map((outer) => linkToRow(outer));
  const links = isWork ? [] : await linksOf(event, signal);

  show([
    ...(isWork && nested ? [launchField(nested, ancestors)] : linkFields(links || [], event)),
    ["arrows", links ? null : "too many to show; choose an event inside this one"],
    ...timesOf(row, event, nested ? nested.self : null),
    ["stack", stack.length ? make("div", "", ...stack) : null],
    ...own,
  ]);
}

export function startDetails() {
  find("#details h2 button").addEventListener("click", () => change({ event: null }));
  watch(["event"], () => loader.start(load));
  loader.start(load);
}
