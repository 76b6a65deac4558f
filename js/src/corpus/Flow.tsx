import { classes, signed, visible } from "../format";
import type { Line } from "../generated/views/corpus/payload";
import { bandWidths, stacked } from "./flowLayout";
import { type LinkedProps, linking, nameOf, soleLabels } from "./linking";

const SPAN = 100;

/**
 * The paper's figure: one class's words on each side, joined by bands as wide as their g-CFI.
 * The words are HTML, so that the browser makes room for them in whatever font it has.
 */
export function Flow(props: LinkedProps) {
  const { view, hovered } = props;
  const { top, query } = view;
  const labels = soleLabels(view);
  const widths = bandWidths(top.map((line) => line[query.measure]));
  const sideOf = (side: "a" | "b") => {
    const parts = (line: Line) => [line[`word_${side}`], line[`label_${side}`]];
    const names = top.map((line) => JSON.stringify(parts(line)));
    return stacked(names, widths, 0);
  };
  const [left, right] = [sideOf("a"), sideOf("b")];
  const height = Math.max(left.bottom, right.bottom) + 3;
  const isLit = (i: number) => top[i]?.id === hovered || top[i]?.id === query.selected;

  const column = ({ words }: typeof left, side: number) => (
    <div class={side ? "names right" : "names left"} aria-hidden="true">
      <div class="heading">{labels?.[side]}</div>
      {words.map(({ name, middle, thickness, bands }, i) => {
        const [word, label] = JSON.parse(name) as [string, string];
        const before = words[i - 1]?.middle;
        return (
          <div
            key={name}
            class="word"
            title={`${word} (${label})`}
            style={{ "--step": `${middle - (before ?? -8)}px`, "--thickness": `${thickness}px` }}
          >
            <bdi class={classes({ name: true, lit: bands.some(isLit) })}>
              {visible(word)
                .split(/(?= )/)
                .map((part, n) => (
                  <span key={n}>
                    <span>{part}</span>
                  </span>
                ))}
            </bdi>
            {!labels && <bdi class="label">{label}</bdi>}
          </div>
        );
      })}
    </div>
  );

  return (
    <figure class="flow" aria-label="Flow plot">
      {column(left, 0)}
      <svg
        viewBox={`0 0 ${SPAN} ${height}`}
        height={height}
        preserveAspectRatio="none"
        role="img"
        aria-label={`The top ${top.length} ${query.by}s by ${query.measure}. The table lists them too.`}
      >
        {top.map((line, i) => {
          const [from, to] = [left.centres[i], right.centres[i]];
          const d = `M0,${from}C${SPAN / 2},${from} ${SPAN / 2},${to} ${SPAN},${to}`;
          return (
            <g key={line.id} {...linking(props, line)}>
              <title>{`${nameOf(line, view)}: sum ${signed(line.sum)}, count ${line.count}`}</title>
              <path class="reach" d={d} />
              <path class="band" d={d} stroke-width={widths[i]} />
            </g>
          );
        })}
      </svg>
      {column(right, 1)}
    </figure>
  );
}
