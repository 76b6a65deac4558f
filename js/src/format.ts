// views/formatting.py has these too, but for `roughly`, `count` and `classes`. One table of cases
// tests both.

const MOST_DECIMALS = 5;
const ROUNDING_ERROR = 1e-12;

export function fixed(value: number, digits = 3): string {
  return value
    .toFixed(digits)
    .replace(/^-(0(\.0+)?)$/, "$1")
    .replace("-", "−");
}

/** A value from 0 to 1, with two significant digits. */
export function significant(value: number): string {
  if (!value) return "0";
  const rounded = value.toExponential(1);
  return Number(rounded) < 1e-4 ? rounded.replace("-", "−") : value.toPrecision(2);
}

/**
 * With `digits` decimals, or as many as give two digits of the `largest` value beside it. What
 * rounds to nothing there is too small to matter, and reads "≈0".
 */
export function signed(value: number, digits = 3, largest = 0): string {
  const size = Math.abs(value);
  if (size <= ROUNDING_ERROR) return "0";
  const decimals = Math.max(digits, 1 - Math.floor(Math.log10(Math.max(size, largest))));
  const written = size.toFixed(decimals);
  if (!Number(written)) return "≈0";
  return (value < 0 ? "−" : "+") + (decimals > MOST_DECIMALS ? significant(size) : written);
}

/** Marks a number as a first estimate. */
export function roughly(written: string): string {
  return written.startsWith("≈") ? written : `≈${written}`;
}

export function count(n: number, one: string, many = `${one}s`): string {
  return `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
}

export function classes(flags: Record<string, unknown>): string {
  return Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");
}

/** One side of an edit, with a mark where it is empty or only space. */
export function visible(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: Python counts these as space.
  const hasInk = /[^\p{White_Space}\u001c-\u001f]/u.test(text);
  return hasInk ? text : text.replace(/[^\n]/g, "␣").replaceAll("\n", "↵") || "∅";
}

export function shortened(text: string, longest: number): string {
  const characters = [...text];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join("")}…` : text;
}
