// Generated from cfi_widgets/views/comparison/payload.py by `make bundle`.

export const PAGE_SIZE = 8;

export interface Cell {
  value: string;
  share: number;
  note: string;
}

export interface LineView {
  id: number;
  name: string;
  labels: string;
  cells: Array<Cell>;
  difference: string;
}

export interface RowView {
  id: number;
  row: string;
  text: string;
  predictions: Array<string>;
  moved: string;
}

export interface Listing {
  title: string;
  caption: string;
}

export interface ComparisonView {
  names: Array<string>;
  findings: Array<string>;
  cautions: Array<string>;
  summary: Array<[string, Array<string>]>;
  rowsHeading: Listing;
  rows: Array<RowView>;
  linesHeading: Listing;
  lines: Array<LineView>;
}

export interface LineTexts {
  id: number;
  caption: string;
  rows: Array<RowView>;
}

export type Stretch = [kept: string, old: string, new: string, score: string, share: number];

export interface Side {
  name: string;
  prediction: string;
  facts: Array<string>;
  text: Array<Stretch>;
}

export interface SideBySide {
  id: number;
  note: string;
  sides: Array<Side>;
  caption: string;
  edits: Array<[string, Array<string>]>;
}

export interface Drilled {
  line: LineTexts | null;
  row: SideBySide | null;
}

export interface ComparisonPage {
  view: ComparisonView;
  lines: Array<LineTexts>;
  rows: Array<SideBySide>;
}

export interface Drill {
  op: "comparison_drill";
  line: number | null;
  row: number | null;
}

export interface DifferencesFigure {
  op: "comparison_figure";
}

export interface ComparedTable {
  op: "comparison_table";
  table: "global_cfi" | "changed";
}

export type ComparisonRequest = Drill | DifferencesFigure | ComparedTable;
