// Generated from cfi_widgets/widgets/editor/requests.py by `make bundle`.

export interface Replace {
  op: "replace";
  piece: number;
  revision: string;
  text: string;
}

export interface Insert {
  op: "insert";
  piece: number;
  revision: string;
  text: string;
  after: boolean;
}

export interface Switch {
  op: "switch";
  piece: number;
  revision: string;
  on: boolean;
}

export interface Suggest {
  op: "suggest";
  piece: number;
  revision: string;
}

export interface Rewrite {
  op: "rewrite";
  texts: Array<string>;
}

export interface Retarget {
  op: "target";
  target: string;
}

export interface AddMethod {
  op: "method";
  method: string;
}

export interface Lock {
  op: "lock";
  word: string;
  locked: boolean;
}

export interface Alternative {
  op: "alternative";
  index: number;
}

export interface DiffFigure {
  op: "diff";
  method: string;
}

export interface RankingTable {
  op: "ranking";
}

export interface Advance {
  op: "advance";
}

export interface Undo {
  op: "undo";
}

export interface Redo {
  op: "redo";
}

export interface Reset {
  op: "reset";
}

export interface Retry {
  op: "retry";
}

export interface Find {
  op: "find";
}

export interface Sparsify {
  op: "sparsify";
}

export interface Cancel {
  op: "cancel";
}

export type PieceRequest = Replace | Insert | Switch | Suggest;

export type EditorRequest = Replace | Insert | Switch | Suggest | Rewrite | Retarget | AddMethod | Lock | Alternative | DiffFigure | RankingTable | Advance | Undo | Redo | Reset | Retry | Find | Sparsify | Cancel;
