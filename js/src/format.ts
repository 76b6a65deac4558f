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
