// Every field of the chosen event.

import { Latest, query } from "./api.js";
import { find, make, swatch } from "./dom.js";
import { bytes, count, equality, moment, nanosecondsOf, shown, time } from "./format.js";
import { change, run, view, watch } from "./state.js";
import { remark } from "./table.js";
import { colourOf } from "./theme.js";

/** @typedef {import("./api.js").Row} Row */

const FIELDS = "name,cat,start,dur,size,file,rank,host,pid,tid,kind,calls,trace";
const MOST_SIMULTANEOUS = 200;

const loader = new Latest();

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

/**
 * The engine's fields, which have real names for hashes, and then the rest of the record.
 * @param {Row} row
 * @param {string} line
 */
function fieldsOf(row, line) {
  const isAggregated = row.kind === "aggregated";
  const mean = isAggregated ? " on average" : "";
  const { args, ...record } = parseExactly(line);
  const known = Object.entries({
    cat: row.cat,
    calls: isAggregated ? `${count(row.calls)}, aggregated` : null,
    start: moment(nanosecondsOf(row.start), Number.isInteger(row.start) ? 1000 : 1),
    dur: row.dur === null ? null : time(nanosecondsOf(row.dur)) + mean,
    size: row.size === null ? null : bytes(row.size) + mean,
    file: row.file,
    rank: row.rank,
    host: row.host,
    pid: row.pid,
    tid: row.tid,
  });
  const rest = flatten("", record).filter(([key]) => !(key in row));

  return [...known, ...flatten("args", args), ...rest, ["trace", row.trace]].filter(
    ([, value]) => value !== null && value !== undefined,
  );
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const { event } = view;
  find("#details").hidden = !event;
  if (!event) return;

  const { host, pid, tid } = run.tracks[event.track];
  const tests = Object.entries({ host, pid, tid, start: `${event.start}ns` }).map((test) =>
    equality(...test),
  );
  const parameters = { fields: FIELDS, lines: true, limit: MOST_SIMULTANEOUS };

  find("#details h2 span").replaceChildren(swatch(colourOf(event.name)), shown(event.name));
  const { rows, lines } = await query({ ...parameters, also: tests.join(" and ") }, signal);

  // The timeline has only the start of a long name, perhaps cut inside a character.
  const likeness = rows.map(
    (row) =>
      4 * Number(row.name === event.name) +
      2 * Number(row.name.startsWith(event.name.slice(0, -3))) +
      Number(nanosecondsOf(row.kind === "aggregated" ? 0 : row.dur) === event.length),
  );
  const place = likeness.indexOf(Math.max(...likeness));

  find("#details .body").replaceChildren(
    place < 0
      ? remark("The run no longer has this event.")
      : make(
          "dl",
          "",
          ...fieldsOf(rows[place], lines[place]).flatMap(([key, value]) => [
            make("dt", "", shown(key)),
            make("dd", "", shown(String(value))),
          ]),
        ),
  );
}

export function startDetails() {
  find("#details button").addEventListener("click", () => change({ event: null }));
  watch(["event"], () => loader.start(load));
  loader.start(load);
}
