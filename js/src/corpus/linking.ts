import { classes, visible } from "../format";
import type { CorpusView, Line, Measure } from "../generated/views/corpus/payload";
import type { PartProps } from "./protocol";

export const MEASURES: [Measure, string][] = [
  ["sum", "Sum"],
  ["mean", "Mean"],
  ["count", "Count"],
];

export interface LinkedProps extends PartProps {
  hovered: number | null;
  setHovered(line: number | null): void;
  choose(line: number | null): void;
}

/** Props that make a band or a table row stand for a line, in step with the other. */
export function linking({ view, choose, hovered, setHovered }: LinkedProps, line: Line) {
  const selected = line.id === view.query.selected;
  return {
    class: classes({ selected, hovered: line.id === hovered, against: line.sum < 0 }),
    onMouseEnter: () => setHovered(line.id),
    onMouseLeave: () => setHovered(null),
    onClick: () => choose(selected ? null : line.id),
  };
}

export function nameOf(line: Line, view: CorpusView): string {
  const arrow = view.directed ? "→" : "↔";
  return line.word ?? `${visible(line.word_a ?? "")} ${arrow} ${visible(line.word_b ?? "")}`;
}

/** The two labels, if every line has the same. */
export function soleLabels(view: CorpusView): string[] | undefined {
  return view.query.labels ?? (view.labelPairs.length === 1 ? view.labelPairs[0] : undefined);
}
