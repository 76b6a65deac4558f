// views/formatting.py has these too, but for `count` and `classes`. One table of cases tests both.

export const SMALL = 0.1;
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

/** A small value gets significant digits, unless the `largest` beside it is not small. */
export function signed(value: number, digits = 3, largest = Math.abs(value)): string {
  const size = Math.abs(value);
  const sign = value < 0 ? "−" : "+";
  const allSmall = ROUNDING_ERROR < largest && largest < SMALL;
  if (!allSmall || size >= 1 / 10 ** (digits - 1)) return sign + size.toFixed(digits);
  return size > ROUNDING_ERROR ? sign + significant(size) : "0";
}

/** As `signed`, with a plain 0 for what rounds to nothing. */
export function terse(value: number, digits: number, largest: number): string {
  return signed(value, digits, largest).replace(/^.0\.0+$/, "0");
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
