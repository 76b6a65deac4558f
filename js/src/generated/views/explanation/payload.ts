// Generated from cfi_widgets/views/explanation/payload.py by `make bundle`.

export type PieceKind = "space" | "word" | "edit";

export type RawPiece = ["space" | "word" | "edit", string] | ["space" | "word" | "edit", string, string];

export type RankedScore = [score: number, rank: number];

export interface EditView {
  piece: number;
  on: boolean;
  unread: boolean;
  scores: Record<string, RankedScore>;
}

export interface MethodView {
  name: string;
  title: string;
  sum: number | null;
  residual: number;
  replayed: boolean;
}

export interface AgreementView {
  methods: [string, string];
  values: [number, number] | null;
}

export interface StepView {
  probability: number;
  cost: number;
  pieces: Array<number>;
}

export interface Suggestions {
  piece: number;
  words: Array<[string, number]> | null;
  error: string | null;
}

export interface Live {
  targets: Array<string>;
  methods: Array<[string, string]>;
  canUndo: boolean;
  canRedo: boolean;
  canReset: boolean;
  locked: Array<string>;
  found: number;
  alternative: number | null;
  suggestions: Suggestions | null;
  failure: string;
}

export interface EditorView {
  revision: string;
  source: string;
  predicted: string;
  target: string;
  flipped: boolean;
  pOriginal: number;
  pCounterfactual: number;
  classes: Array<Array<[string, number]>>;
  texts: Array<string>;
  segments: Array<Array<["space" | "word" | "edit", string] | ["space" | "word" | "edit", string, string]>>;
  edits: Array<EditView>;
  methods: Array<MethodView>;
  output: "probability" | "logit";
  stale: boolean;
  agreement: Array<AgreementView>;
  steps: Array<StepView>;
  curves: Record<string, Array<[number, boolean]>>;
  guarantee: "minimum" | "irreducible" | "budget" | null;
  warnings: Array<string>;
  live: Live | null;
}

export interface ExplanationPage {
  view: EditorView;
  method: string;
}
