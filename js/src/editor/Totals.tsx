import { fixed, signed } from "../format";
import { useScene } from "./scene";

/** What each method's scores add up to, and how far the methods agree. */
export function Totals() {
  const { view } = useScene();
  const titleOf = (name: string) => view.methods.find((method) => method.name === name)?.title;
  const quantity = view.scale ? `${view.target}'s ${view.scale}` : `p(${view.target})`;
  const output = `the change in ${quantity}`;
  const totals = view.methods.flatMap(({ name, title, sum, residual, replayed }) => {
    if (sum === null) return [];
    const whole = name === "tigtec" ? "the drop in cost" : output;
    const isAll = Math.abs(residual) <= Math.max(1e-9, 0.0005 * Math.min(1, Math.abs(sum)));
    const rest = isAll
      ? `, ${whole}`
      : `; ${signed(residual, 3, Math.abs(sum))} of ${whole} is left`;
    const order = replayed ? " Its order was replayed, cheapest first." : "";
    return `${title} adds up to ${signed(sum)}${rest}.${order}`;
  });
  const correlations = view.agreement.map(({ methods, values }) => {
    const pair = methods.map(titleOf).join(" and ");
    return values
      ? `${pair}: Spearman ${fixed(values[0], 2)}, Kendall ${fixed(values[1], 2)}.`
      : `${pair}: rank correlation is undefined without two differing scores.`;
  });
  return <p class="muted totals">{[...totals, ...correlations].join(" ")}</p>;
}
