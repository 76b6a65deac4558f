import { shortened, signed, visible } from "../format";
import { bandWidths, stacked } from "./flowLayout";
import { type LinkedProps, linking, nameOf, soleLabels } from "./linking";

const [WIDTH, LEFT, RIGHT, TOP] = [440, 130, 310, 26];
const LONGEST_NAME = 19;

/** The paper's figure: one class's words on each side, joined by bands as wide as their g-CFI. */
export function Flow(props: LinkedProps) {
  const { view, hovered } = props;
  const { top, query } = view;
  const labels = soleLabels(view);
  const widths = bandWidths(top.map((line) => line[query.measure]));
  const named = (word = "", label = "") => (labels ? visible(word) : `${visible(word)} (${label})`);
  const left = stacked(
    top.map((line) => named(line.word_a, line.label_a)),
    widths,
    TOP,
  );
  const right = stacked(
    top.map((line) => named(line.word_b, line.label_b)),
    widths,
    TOP,
  );
  const isLit = (i: number) => top[i]?.id === hovered || top[i]?.id === query.selected;
  const half = (LEFT + RIGHT) / 2;

  return (
    <figure class="flow" aria-label="Flow plot">
      <svg
        viewBox={`0 0 ${WIDTH} ${Math.max(left.bottom, right.bottom)}`}
        role="img"
        aria-label={`The top ${top.length} pairs by ${query.measure}. The table lists them too.`}
      >
        {top.map((line, i) => {
          const [from, to] = [left.centres[i], right.centres[i]];
          const d = `M${LEFT},${from}C${half},${from} ${half},${to} ${RIGHT},${to}`;
          return (
            <g key={line.id} {...linking(props, line)}>
              <title>{`${nameOf(line, view)}: sum ${signed(line.sum)}, count ${line.count}`}</title>
              <path class="reach" d={d} />
              <path class="band" d={d} stroke-width={widths[i]} />
            </g>
          );
        })}
        {[left, right].map(({ words }, side) => (
          <g
            key={side}
            text-anchor={side ? "start" : "end"}
            transform={`translate(${side ? RIGHT + 6 : LEFT - 6})`}
          >
            <text class="heading" y={14}>
              {shortened(labels?.[side] ?? "", LONGEST_NAME)}
            </text>
            {words.map(({ name, middle, thickness, bands }) => (
              <g key={name}>
                <rect x={side ? -6 : 3} y={middle - thickness / 2} width={3} height={thickness} />
                <text y={middle + 4} class={bands.some(isLit) ? "name lit" : "name"}>
                  {shortened(name, LONGEST_NAME)}
                </text>
              </g>
            ))}
          </g>
        ))}
      </svg>
    </figure>
  );
}
