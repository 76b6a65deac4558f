// What the kernel sends (widgets/view.py) and what it accepts (widgets/operations.py).

import type { CorpusRequest, CorpusView, Opened } from "./corpus/protocol";

/** The counterfactual's text is left out where it equals the original's. */
export type RawPiece = [kind: "space" | "word" | "edit", original: string, edited?: string];

export interface EditView {
  /** Pieces are numbered through all segments. */
  piece: number;
  on: boolean;
  unread: boolean;
  scores: Record<string, [score: number, rank: number]>;
}

export interface MethodView {
  name: string;
  title: string;
  sum: number | null;
  residual: number;
  replayed: boolean;
}

export interface Live {
  targets: string[];
  /** The methods that can still be computed. */
  methods: [name: string, title: string][];
  canUndo: boolean;
  canRedo: boolean;
  canReset: boolean;
  locked: string[];
  found: number;
  alternative: number | null;
  suggestions: { piece: number; words?: [string, number][]; error?: string } | null;
  failure: string;
}

export interface View {
  revision: string;
  source: string;
  predicted: string;
  target: string;
  flipped: boolean;
  pOriginal: number;
  pCounterfactual: number;
  classes: [label: string, probability: number][][];
  texts: string[];
  segments: RawPiece[][];
  edits: EditView[];
  methods: MethodView[];
  output: "probability" | "logit";
  stale: boolean;
  agreement: { methods: [string, string]; values: [spearman: number, kendall: number] | null }[];
  steps: { probability: number; cost: number; pieces: number[] }[];
  curves: Record<string, [probability: number, flipped: boolean][]>;
  guarantee: "minimum" | "irreducible" | "budget" | null;
  warnings: string[];
  /** Null where there is no model. */
  live: Live | null;
}

export interface Activity {
  working: boolean;
  task: { stage: string; passes: number } | null;
}

export interface Display {
  sideBySide?: boolean;
  method?: string;
  sort?: { column: string; descending: boolean };
  selected?: { piece: number; revision: string } | null;
}

export type Theme = "auto" | "light" | "dark";

export type Traits = {
  theme: Theme;
  _view: View;
  _activity: Activity;
  _display: Display;
  /** Only the corpus widget has these, and its `_view` is empty until a text is opened. */
  _corpus?: CorpusView;
  _opened?: Partial<Opened>;
  /** Only an exported page has this: what the file holds. */
  _note?: string;
};

/** The part of anywidget's model that we use, and that an exported page imitates. */
export interface Model {
  get<Name extends keyof Traits>(name: Name): Traits[Name];
  set(name: "_display", value: Display): void;
  save_changes(): void;
  on(event: string, listener: (reply: Reply) => void): void;
  send(request: Request & { id: string }): void;
}

export type PieceRequest =
  | { op: "replace"; text: string }
  | { op: "insert"; text: string; after: boolean }
  | { op: "switch"; on: boolean }
  | { op: "suggest" };

export type Request =
  | CorpusRequest
  | (PieceRequest & { piece: number; revision: string })
  | { op: "advance" | "undo" | "redo" | "reset" | "retry" | "find" | "sparsify" | "cancel" }
  | { op: "ranking" }
  | { op: "diff"; method: string }
  | { op: "rewrite"; texts: string[] }
  | { op: "target"; target: string }
  | { op: "method"; method: string }
  | { op: "lock"; word: string; locked: boolean }
  | { op: "alternative"; index: number };

export interface Reply {
  id: string;
  error?: string;
  content?: unknown;
}
