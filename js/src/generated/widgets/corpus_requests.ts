// Generated from cfi_widgets/widgets/corpus_requests.py by `make bundle`.
import type { Query } from "./../views/corpus/payload";

export interface ChangeQuery {
  op: "query";
  changes: Partial<Query>;
}

export interface Open {
  op: "open";
  index: number | null;
}

export interface Keep {
  op: "keep";
}

export interface Revert {
  op: "revert";
}

export interface StartReview {
  op: "review";
  on: boolean;
}

export interface Step {
  op: "step";
  by: number;
}

export interface Mark {
  op: "mark";
  index: number;
  verdict: boolean | null;
}

export interface LinesTable {
  op: "csv";
}

export interface FlowFigure {
  op: "flow";
}

export type CorpusRequest = ChangeQuery | Open | Keep | Revert | StartReview | Step | Mark | LinesTable | FlowFigure;
