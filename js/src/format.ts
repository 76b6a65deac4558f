export function fixed(value: number, digits = 3): string {
  return value
    .toFixed(digits)
    .replace(/^-(0\.0+)$/, "$1")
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
  return text.trim() ? text : text.replace(/[^\n]/g, "␣").replaceAll("\n", "↵") || "∅";
}
