import { count, fixed } from "../format";
import type { CorpusView } from "../generated/views/corpus/payload";

export function Summary({ view }: { view: CorpusView }) {
  const { reasons, explained, flipped, failed, cut, edited } = view.summary;
  const counts = { explained, flipped, failed, ...(cut && { cut }), ...(edited && { edited }) };
  const titles = new Map(view.methods);
  const shown = (value: number | null) => (value === null ? "undefined" : fixed(value, 2));
  return (
    <div class="summary">
      <div class="verdict">
        <strong>g-CFI</strong>
        <span class="muted">
          {Object.entries(counts)
            .map(([name, n]) => count(n, name, name))
            .join(" · ")}
        </span>
      </div>
      {view.agreements.map(({ method, pooled, averaged }) => (
        <div key={method} class="muted">
          {view.methods[0]?.[1]} and {titles.get(method)}: Spearman {shown(pooled[0])}, Kendall{" "}
          {shown(pooled[1])} over {count(pooled[2], "edit")}; {shown(averaged[0])} and{" "}
          {shown(averaged[1])} averaged over {count(averaged[2], "text")}.
        </div>
      ))}
      {reasons.map(([reason, n]) => (
        <div key={reason} class="muted">
          {count(n, "row")} failed: {reason}
        </div>
      ))}
    </div>
  );
}
