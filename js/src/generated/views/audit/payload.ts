// Generated from cfi_widgets/views/audit/payload.py by `make bundle`.

export type Part = [kept: string, swapped: string];

export type TermScore = [term: string, probability: string, label: string, share: number, typed: boolean];

export interface TextView {
  key: [number, number];
  term: string;
  target: string;
  row: string;
  shift: string;
  against: boolean;
  probabilities: string;
  turn: string;
  excerpt: Array<Part>;
  whole: Array<Part>;
  readings: Array<TermScore>;
}

export interface TextList {
  caption: string;
  texts: Array<TextView>;
}

export interface TermView {
  id: number;
  term: string;
  cells: Array<string>;
  clear: boolean;
  against: boolean;
  at: number;
  span: [number, number] | null;
}

export interface GroupView {
  name: string;
  caption: string;
  gap: string;
  terms: Array<TermView>;
  telling: number;
}

export interface AuditView {
  findings: Array<string>;
  cautions: Array<string>;
  changed: TextList;
  dismissed: number;
  directions: [string, string];
  ticks: Array<[number, string]>;
  titles: Array<string>;
  groups: Array<GroupView>;
  legend: string;
}

export interface Chosen {
  term: number | null;
  listed: TextList | null;
  text: [number, number] | null;
}

export interface AuditPage {
  view: AuditView;
  terms: Array<[number, TextList]>;
  note: string;
}

export interface Choose {
  op: "audit_choose";
  term: number | null;
  text: [number, number] | null;
}

export interface Dismiss {
  op: "audit_dismiss";
  text: [number, number] | null;
}

export interface EffectsFigure {
  op: "audit_figure";
}

export interface EffectsTable {
  op: "audit_table";
}

export type AuditRequest = Choose | Dismiss | EffectsFigure | EffectsTable;
