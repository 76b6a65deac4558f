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

export interface Merge {
  op: "merge";
  piece: number;
  revision: string;
}

export interface Split {
  op: "split";
  piece: number;
  revision: string;
}

export interface Only {
  op: "only";
  pieces: Array<number>;
  revision: string;
}

export interface Rewrite {
  op: "rewrite";
  texts: Array<string>;
  base: Array<string> | null;
}

export interface Rebase {
  op: "rebase";
  texts: Array<string>;
  base: Array<string>;
}

export interface Output {
  op: "output";
  output: "probability" | "logit" | "margin";
}

export interface Unit {
  op: "unit";
  unit: "word" | "phrase" | "sentence";
}

export interface Verdict {
  op: "verdict";
  verdict: boolean | null;
}

export interface Curves {
  op: "curves";
  wanted: boolean;
}

export interface Retarget {
  op: "target";
  target: string;
}

export interface AddMethod {
  op: "method";
  method: string;
}

export interface RemoveMethod {
  op: "remove";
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
  order: Array<number>;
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
  generator: number;
}

export interface Judge {
  op: "judge";
}

export interface Verify {
  op: "verify";
}

export interface Sparsify {
  op: "sparsify";
}

export interface Cancel {
  op: "cancel";
}

export type PieceRequest = Replace | Insert | Switch | Suggest | Merge | Split;

export type EditorRequest = Replace | Insert | Switch | Suggest | Merge | Split | Only | Rewrite | Rebase | Output | Unit | Verdict | Curves | RemoveMethod | Verify | Retarget | AddMethod | Lock | Alternative | DiffFigure | RankingTable | Advance | Undo | Redo | Reset | Retry | Find | Judge | Sparsify | Cancel;

export interface Task {
  stage: string;
  passes: number;
  asked: boolean;
}

export interface Activity {
  working: boolean;
  task: Task | null;
}
