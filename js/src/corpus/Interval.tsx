import { classes, signed } from "../format";
import type { Line } from "../generated/views/corpus/payload";

export type Scale = (value: number) => number;

/** From 0 to 1 across a page's intervals. A very wide one runs off the end and squeezes no other. */
export function scaleOf(lines: Line[]): Scale {
  const drawn = lines.filter((line) => line.interval);
  const reach = 2 * Math.max(0, ...drawn.map((line) => Math.abs(line.mean)));
  const ends = [0, ...drawn.flatMap((line) => line.interval ?? [])];
  const [low, high] = [Math.max(-reach, Math.min(...ends)), Math.min(reach, Math.max(...ends))];
  return (value) => (value - low) / (high - low || 1);
}

interface Props {
  line: Line;
  scale: Scale;
  largest?: number;
}

export function Interval({ line, scale, largest }: Props) {
  if (!line.interval) return null;
  const [low, high] = line.interval;
  const name = `95% interval ${signed(low, 3, largest)} to ${signed(high, 3, largest)}`;
  const at = (value: number) => `${100 * Math.max(0, Math.min(1, scale(value)))}%`;
  return (
    <svg
      class={classes({ interval: true, against: high < 0, unsure: low <= 0 && high >= 0 })}
      role="img"
      aria-label={name}
    >
      <title>{name}</title>
      <line class="zero" x1={at(0)} x2={at(0)} y1="0" y2="100%" />
      <line x1={at(low)} x2={at(high)} y1="50%" y2="50%" />
      <circle cx={at(line.mean)} cy="50%" r={2.5} />
    </svg>
  );
}
