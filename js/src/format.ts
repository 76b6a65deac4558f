// views/formatting.py has `fixed`, `signed`, `visible` and `shortened` too. One table of cases tests
// both.

export function fixed(value: number, digits = 3): string {
  return value
    .toFixed(digits)
    .replace(/^-(0(\.0+)?)$/, "$1")
    .replace("-", "−");
}

export function signed(value: number, digits = 3): string {
  return `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;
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
