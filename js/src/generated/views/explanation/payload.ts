// Generated from cfi_widgets/views/explanation/payload.py by `make bundle`.

export type PieceKind = "space" | "word" | "edit";

export type RawPiece = ["space" | "word" | "edit", string] | ["space" | "word" | "edit", string, string];

export type RankedScore = [score: number, rank: number];

export interface EditView {
  piece: number;
  on: boolean;
  unread: boolean;
  scores: Record<string, RankedScore>;
  alone: number | null;
  without: number | null;
}

export interface MethodView {
  name: string;
  title: string;
  sum: number | null;
  provisional: boolean;
  residual: number;
  replayed: boolean;
  standIn: string | null;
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

export interface Mention {
  piece: number;
  name: string;
  sides: [string, string] | null;
}

export interface ClaimView {
  parts: Array<string | Mention>;
  pieces: Array<number>;
}

export interface FindingsView {
  claims: Array<ClaimView>;
  complete: boolean;
}

export interface Suggestions {
  piece: number;
  words: Array<[string, number]> | null;
  error: string | null;
}

export interface Live {
  targets: Array<string>;
  methods: Array<[string, string]>;
  unit: string;
  canMerge: Array<boolean>;
  canSplit: Array<boolean>;
  canUndo: boolean;
  canRedo: boolean;
  canReset: boolean;
  generators: Array<string>;
  locked: Array<string>;
  found: number;
  alternative: number | null;
  suggestions: Suggestions | null;
  hasJudge: boolean;
  judgeFailed: boolean;
  verifies: boolean;
  stopped: boolean;
  failure: string;
}

export interface EditorView {
  revision: string;
  source: string;
  predicted: string;
  target: string;
  flipped: boolean;
  outcome: string;
  probabilities: string;
  logits: string;
  scale: string;
  meaning: string;
  confirmed: boolean | null;
  verdict: boolean | null;
  findings: FindingsView | null;
  classes: Array<Array<[string, number]>>;
  texts: Array<string>;
  segments: Array<Array<["space" | "word" | "edit", string] | ["space" | "word" | "edit", string, string]>>;
  edits: Array<EditView>;
  methods: Array<MethodView>;
  output: "probability" | "logit" | "margin";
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
