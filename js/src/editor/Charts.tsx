import type { ComponentChildren } from "preact";
import { classes, count, fixed } from "../format";
import { isEdit, nameOf, scoreOf } from "./pieces";
import { useScene } from "./scene";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [280, 140, 30, 242, 20, 118];

interface Point {
  probability: number;
  /** The changes that this point adds. */
  pieces: number[];
  note?: string;
}

const xOf = (index: number, last: number) => LEFT + ((RIGHT - LEFT) * index) / Math.max(1, last);
const yOf = (share: number) => BOTTOM - (BOTTOM - TOP) * share;
const line = (shares: number[]) =>
  shares.map((share, index) => `${xOf(index, shares.length - 1)},${yOf(share)}`).join(" ");

interface ChartProps {
  name: string;
  caption: ComponentChildren;
  points: Point[];
  children: ComponentChildren;
}

/** The target's probability as changes are added, each point linked with its changes. */
function ProbabilityChart({ name, caption, points, children }: ChartProps) {
  const scene = useScene();
  const last = points.length - 1;
  const every = Math.ceil(last / 8);
  const describe = ({ probability, pieces, note }: Point) => {
    const names = pieces.flatMap((number) => scene.pieces[number] ?? []).map(nameOf);
    return `${names.join(", ") || "no change"}: p ${fixed(probability)}${note ? `, ${note}` : ""}`;
  };
  return (
    <figure aria-label={name}>
      <figcaption class="muted">{caption}</figcaption>
      <svg
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        role="img"
        aria-label={points.map(describe).join("; ")}
      >
        {[0, 0.5, 1].map((share) => (
          <g key={share}>
            <line class="grid" x1={LEFT} x2={RIGHT} y1={yOf(share)} y2={yOf(share)} />
            <text x={LEFT - 9} y={yOf(share) + 3} text-anchor="end">
              {share}
            </text>
          </g>
        ))}
        <polyline points={line(points.map((point) => point.probability))} />
        {children}
        {points.map((point, index) => (
          <g
            key={index}
            class={classes({
              point: true,
              hovered: point.pieces.some((piece) => scene.hovered.includes(piece)),
              selected: point.pieces.some((piece) => piece === scene.selected),
            })}
            {...{ ...scene.linking(point.pieces), onClick: () => scene.select(point.pieces[0]) }}
          >
            <title>{describe(point)}</title>
            <circle cx={xOf(index, last)} cy={yOf(point.probability)} r={3.5} />
            {index % every === 0 && (
              <text x={xOf(index, last)} y={BOTTOM + 17} text-anchor="middle">
                {index}
              </text>
            )}
          </g>
        ))}
      </svg>
    </figure>
  );
}

export function TopEditsChart() {
  const { view, method, pieces, stale } = useScene();
  const curve = view.curves[method];
  if (!curve || curve.length < 3 || stale) return null;
  const ranked = pieces
    .filter((piece) => isEdit(piece) && piece.edit.on)
    .sort((a, b) => (scoreOf(b, method) ?? 0) - (scoreOf(a, method) ?? 0));
  const points = curve.map(([probability], n) => ({
    probability,
    pieces: ranked.slice(Math.max(0, n - 1), n).map((piece) => piece.number),
  }));
  const flip = curve.findIndex(([, flipped]) => flipped);
  const x = xOf(flip, curve.length - 1);
  const limit = ranked.length >= curve.length ? `, up to ${curve.length - 1}` : "";
  return (
    <ProbabilityChart
      name="Top changes"
      caption={`p(${view.target}) with the top n changes applied${limit}`}
      points={points}
    >
      {flip > 0 && (
        <>
          <line class="flip" x1={x} x2={x} y1={TOP} y2={BOTTOM} />
          {/* Above the plot, where no line can cross it. */}
          <text x={Math.min(Math.max(x, LEFT + 24), RIGHT - 16)} y={TOP - 10} text-anchor="middle">
            flips at {count(flip, "change")}
          </text>
        </>
      )}
    </ProbabilityChart>
  );
}

export function StepsChart() {
  const { view } = useScene();
  if (view.steps.length < 2 || view.stale) return null;
  const costs = view.steps.map((step) => step.cost);
  const [low, high] = [Math.min(...costs), Math.max(...costs)];
  const caption = (
    <>
      Step by step: <span class="key" /> p({view.target}) <span class="key cost" /> cost
    </>
  );
  const points = view.steps.map((step) => ({ ...step, note: `cost ${fixed(step.cost)}` }));
  return (
    <ProbabilityChart name="Search steps" caption={caption} points={points}>
      <polyline class="cost" points={line(costs.map((cost) => (cost - low) / (high - low || 1)))} />
      {[low, high].map((cost, share) => (
        <text key={share} x={RIGHT + 8} y={yOf(share) + 3}>
          {fixed(cost, 2)}
        </text>
      ))}
    </ProbabilityChart>
  );
}
