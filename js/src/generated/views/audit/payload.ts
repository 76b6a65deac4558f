// Generated from cfi_widgets/views/audit/payload.py by `make bundle`.

export type TermKey = [string, number];

export type TextKey = [string, number, number];

export type Part = [string, string];

export type TermScore = [string, string, string, boolean];

export interface TextView {
  key: [string, number, number];
  term: string;
  target: string;
  row: string;
  shift: string;
  facts: string;
  turn: string;
  excerpt: Array<[string, string]>;
  whole: Array<[string, string]>;
  readings: Array<[string, string, string, boolean]>;
}

export interface TextList {
  caption: string;
  texts: Array<TextView>;
}

export interface TermView {
  key: [string, number];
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
  marks: string;
}

export interface Chosen {
  term: [string, number] | null;
  listed: TextList | null;
  text: [string, number, number] | null;
}

export interface AuditPage {
  view: AuditView;
  terms: Array<[[string, number], TextList]>;
  note: string;
}

export interface Choose {
  op: "audit_choose";
  term: [string, number] | null;
  text: [string, number, number] | null;
}

export interface Dismiss {
  op: "audit_dismiss";
  text: [string, number, number] | null;
}

export interface EffectsFigure {
  op: "audit_figure";
}

export interface EffectsTable {
  op: "audit_table";
}

export type AuditRequest = Choose | Dismiss | EffectsFigure | EffectsTable;
