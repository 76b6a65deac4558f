// Generated from cfi_widgets/widgets/comparison_requests.py by `make bundle`.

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
