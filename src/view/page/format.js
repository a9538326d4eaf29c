// Quantities as people read them, in the units of pfw-query's tables. Times are nanoseconds.

/** @typedef {[number, string]} Unit */

/** @type {Unit[]} */
const TIME_UNITS = [
  [3600e9, "h"],
  [600e9, "min"],
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "us"],
  [1, "ns"],
];

/** @type {Unit[]} */
const BYTE_UNITS = [
  [2 ** 40, "TiB"],
  [2 ** 30, "GiB"],
  [2 ** 20, "MiB"],
  [1024, "KiB"],
  [1, "B"],
];

/**
 * @param {number} value
 * @param {Unit[]} units
 */
function unitOf(value, units) {
  return units.find(([least]) => Math.abs(value) >= least) || units[units.length - 1];
}

/** @param {number} value */
function threeDigits(value) {
  return Math.abs(value) >= 99.95 || Number.isInteger(value)
    ? count(Math.round(value))
    : value.toPrecision(3);
}

/**
 * Without Intl, whose data would take a while to load before the first picture.
 * @param {number} value  whole
 */
export function count(value) {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} value
 * @param {string} one
 * @param {string} many
 */
export function counted(value, one, many = `${one}s`) {
  return `${count(value)} ${value === 1 ? one : many}`;
}

/** @param {number} nanoseconds */
export function time(nanoseconds) {
  const [size, name] = unitOf(nanoseconds, TIME_UNITS);
  return `${threeDigits(nanoseconds / (name === "min" ? 60e9 : size))} ${name}`;
}

/** @param {number} value */
export function bytes(value) {
  const [size, name] = unitOf(value, BYTE_UNITS);
  return `${threeDigits(value / size)} ${name}`;
}

/** @param {number} value */
export function real(value) {
  return Math.abs(value) >= 1e9 ? value.toExponential(2) : threeDigits(value);
}

/**
 * A time since the origin, in seconds, with the decimals that tell it from one a step away.
 * @param {number} nanoseconds
 * @param {number} step
 */
export function moment(nanoseconds, step) {
  const decimals = Math.min(Math.max(9 - Math.floor(Math.log10(step)), 0), 9);
  const digits = (nanoseconds / 1e9).toFixed(decimals);
  return `${spaced(digits)} s`;
}

/**
 * A time as pfw-query takes it: exact, and in the largest unit that keeps it whole.
 * @param {number} nanoseconds
 */
export function typedTime(nanoseconds) {
  const whole = Math.round(nanoseconds);
  const [size, name] = TIME_UNITS.slice(2).find(([unit]) => whole % unit === 0) || [1, "ns"];
  return `${whole / size}${name}`;
}

/**
 * Tables come with times in microseconds.
 * @param {number} microseconds
 */
export function nanosecondsOf(microseconds) {
  return Math.round(microseconds * 1000);
}

/**
 * Text from a trace, with what could hide or reorder other text spelt out.
 * @param {string | null} text
 */
export function shown(text) {
  if (text === null) return "(none)";
  return text.replace(
    /[\p{Cc}\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu,
    (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/**
 * A value as the filter language takes it.
 * @param {string} text
 */
export function quoted(text) {
  return /^[\w./-]+$/.test(text) ? text : `"${text.replace(/["\\]/g, "\\$&")}"`;
}

/**
 * The test that a field has this value, or none.
 * @param {string} field
 * @param {string | number | null} value
 */
export function equality(field, value) {
  return value === null ? `not has(${field})` : `${field} == ${quoted(String(value))}`;
}

/**
 * A length of time, to the nanosecond.
 * @param {number} nanoseconds
 */
export function exactTime(nanoseconds) {
  const [size, name] = unitOf(nanoseconds, TIME_UNITS.slice(2));
  const digits = (nanoseconds / size).toFixed(Math.round(Math.log10(size)));
  return `${spaced(size > 1 ? digits.replace(/(\.?000)+$/, "") : digits)} ${name}`;
}

/**
 * Decimals in threes.
 * @param {string} digits
 */
function spaced(digits) {
  return digits.replace(/(?<=\.(?:\d{3})+)(?=\d)/g, "\u2009");
}

/**
 * A name to show: of a C++ function such as a kernel, without its result, templates and parameters.
 * The name may have been cut short.
 * @param {string | null} name
 */
export function shortName(name) {
  if (!name || !/^void |^(\w+::)+[\w()]+[\w ]*[<(]|^\w+[<(].*\*/.test(name)) return shown(name);

  let depth = 0;
  const outside = [...name.replace(/\(anonymous namespace\)::/g, "")].filter((letter) => {
    const wasOutside = !depth;
    depth += Number("<(".includes(letter)) - Number(depth > 0 && ">)".includes(letter));
    return wasOutside && !depth;
  });
  return shown(outside.join("").replace(/( const)? *$/, "").split(" ").pop() || name);
}

/**
 * The test that a field has one of these values.
 * @param {string} field
 * @param {Iterable<string | number>} values  at least one
 */
export function among(field, values) {
  return `${field} in (${[...new Set(values)].map((value) => quoted(String(value))).join(",")})`;
}

/**
 * Tests that must all hold. Empty ones are left out.
 * @param {(string | false)[]} tests
 */
export function allOf(...tests) {
  return tests
    .filter(Boolean)
    .map((test) => `(${test})`)
    .join(" and ");
}
