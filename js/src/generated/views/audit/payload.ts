// Generated from cfi_widgets/views/audit/payload.py by `make bundle`.

export interface TermView {
  id: number;
  term: string;
  effect: string;
  interval: string;
  gained: number;
  lost: number;
  clear: boolean;
  against: boolean;
  at: number;
  span: [number, number] | null;
}

export interface GroupView {
  name: string;
  caption: string;
  terms: Array<TermView>;
}

export interface AuditView {
  findings: Array<string>;
  cautions: Array<string>;
  directions: [string, string];
  ticks: Array<[number, string]>;
  groups: Array<GroupView>;
  legend: string;
}

export type Part = [kept: string, swapped: string];

export type TermScore = [term: string, probability: string, label: string, share: number, typed: boolean];

export interface TextView {
  index: number;
  row: string;
  shift: string;
  against: boolean;
  probabilities: string;
  turn: string;
  excerpt: Array<Part>;
  whole: Array<Part>;
  readings: Array<TermScore>;
}

export interface TermTexts {
  id: number;
  term: string;
  caption: string;
  readings: string;
  texts: Array<TextView>;
}

export interface Chosen {
  term: TermTexts | null;
  text: number | null;
}

export interface AuditPage {
  view: AuditView;
  terms: Array<TermTexts>;
  note: string;
}

export interface Choose {
  op: "audit_choose";
  term: number | null;
  text: number | null;
}

export interface EffectsFigure {
  op: "audit_figure";
}

export interface EffectsTable {
  op: "audit_table";
}

export type AuditRequest = Choose | EffectsFigure | EffectsTable;
