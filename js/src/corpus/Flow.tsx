import { signed, visible } from "../format";
import { type LinkedProps, linking, nameOf, soleLabels } from "./linking";
import type { Line } from "./protocol";

const [WIDTH, LEFT, RIGHT, TOP] = [440, 130, 310, 26];
const [WIDEST_BAND, LINE_HEIGHT, GAP, LONGEST_NAME] = [30, 13, 3, 19];

/** Stacks the words of one side, and gives each band its place on its word. */
function stack(lines: Line[], widths: number[], nameFor: (line: Line) => string) {
  const bands = new Map<string, number[]>();
  for (const [i, line] of lines.entries()) {
    bands.set(nameFor(line), [...(bands.get(nameFor(line)) ?? []), i]);
  }
  const centres: number[] = [];
  let bottom = TOP;
  const words = [...bands].map(([name, members]) => {
    const thickness = members.reduce((sum, i) => sum + (widths[i] ?? 0), 0);
    const middle = bottom + Math.max(thickness, LINE_HEIGHT) / 2;
    let edge = middle - thickness / 2;
    for (const i of members) {
      centres[i] = edge + (widths[i] ?? 0) / 2;
      edge += widths[i] ?? 0;
    }
    bottom += Math.max(thickness, LINE_HEIGHT) + GAP;
    return { name, middle, thickness, members };
  });
  return { words, centres, bottom };
}

function shortened(name: string): string {
  const characters = [...name];
  return characters.length > LONGEST_NAME
    ? `${characters.slice(0, LONGEST_NAME - 1).join("")}…`
    : name;
}

/** The paper's figure: one class's words on each side, joined by bands as wide as their g-CFI. */
export function Flow(props: LinkedProps) {
  const { view, hovered } = props;
  const { top, query } = view;
  const labels = soleLabels(view);
  const largest = Math.max(...top.map((line) => Math.abs(line[query.measure]))) || 1;
  const widths = top.map((line) =>
    Math.max(1, (WIDEST_BAND * Math.abs(line[query.measure])) / largest),
  );
  const named = (word = "", label = "") => (labels ? visible(word) : `${visible(word)} (${label})`);
  const left = stack(top, widths, (line) => named(line.word_a, line.label_a));
  const right = stack(top, widths, (line) => named(line.word_b, line.label_b));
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
              {shortened(labels?.[side] ?? "")}
            </text>
            {words.map(({ name, middle, thickness, members }) => (
              <g key={name}>
                <rect x={side ? -6 : 3} y={middle - thickness / 2} width={3} height={thickness} />
                <text y={middle + 4} class={members.some(isLit) ? "name lit" : "name"}>
                  {shortened(name)}
                </text>
              </g>
            ))}
          </g>
        ))}
      </svg>
    </figure>
  );
}
