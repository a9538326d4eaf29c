// Colours: those of the page, which the style sheet holds, and those of names.

/** Mid-tones that carry dark text, and stand out on light and on dark. Neighbours differ most. */
const PALETTE = [
  "#6ba5f2",
  "#f5ab4f",
  "#62c794",
  "#ec8aa3",
  "#b29af0",
  "#55c6d6",
  "#d9c84e",
  "#f08d6c",
  "#a2cc62",
  "#dd93de",
  "#93b4cc",
  "#d1a980",
  "#8fe0c4",
  "#f7bfc9",
  "#bcc6fa",
  "#f3dc98",
];

export const LABEL_COLOUR = "#11151c";
export const OTHER_COLOUR = "#9aa2b1";
export const FONT = "11px system-ui, Inter, sans-serif";

export const theme = {
  page: "",
  panel: "",
  line: "",
  grid: "",
  text: "",
  faint: "",
  accent: "",
  tint: "",
  veil: "",
  danger: "",
};

/** @type {Map<string, string>} */
const colours = new Map();

/**
 * A picture has only the first 256 bytes of a name, such as a kernel's.
 * @param {string | null} name
 */
function keyOf(name) {
  return String(name).slice(0, 200);
}

/**
 * Gives the run's main names colours that differ.
 * @param {string[]} names
 */
export function assignColours(names) {
  names.forEach((name, place) => colours.set(keyOf(name), PALETTE[place % PALETTE.length]));
}

/** @param {string | null} name */
export function colourOf(name) {
  const hash = () =>
    [...keyOf(name)].reduce((sum, one) => (sum * 31 + one.charCodeAt(0)) >>> 0, 0);
  return colours.get(keyOf(name)) || PALETTE[hash() % PALETTE.length];
}

/** @param {boolean} isDark */
export function setTheme(isDark) {
  document.documentElement.classList.toggle("dark", isDark);

  const style = getComputedStyle(document.documentElement);
  for (const key of /** @type {(keyof typeof theme)[]} */ (Object.keys(theme))) {
    theme[key] = style.getPropertyValue(`--${key}`).trim();
  }
}
