// Generated from cfi_widgets/views/corpus/payload.py by `make bundle`.
import type { EditorView } from "./../explanation/payload";

export const TOP_PAIRS = 35;

export type Measure = "sum" | "mean" | "count";

export interface Query {
  method: string;
  by: "pair" | "word";
  symmetric: boolean;
  lemmatize: boolean;
  flipped_only: boolean;
  measure: "sum" | "mean" | "count";
  min_count: number;
  labels: Array<string> | null;
  metadata: Record<string, string> | null;
  search: string;
  sort: string;
  descending: boolean;
  page: number;
  selected: number | null;
  text_page: number;
}

export interface Line {
  id: number;
  label_a: string;
  label_b: string;
  word_a?: string;
  word_b?: string;
  label?: string;
  word?: string;
  sum: number;
  mean: number;
  count: number;
}

export type ExcerptParts = [before: string, original: string, replacement: string, after: string];

export interface Excerpt {
  index: number;
  row: string;
  edited: boolean;
  parts: ExcerptParts;
}

export interface ScoredExcerpt {
  index: number;
  row: string;
  edited: boolean;
  parts: ExcerptParts;
  score: number;
}

export interface Summary {
  explained: number;
  flipped: number;
  failed: number;
  cut: number;
  edited: number;
  reasons: Array<[string, number]>;
}

export type Correlations = [spearman: number | null, kendall: number | null, among: number];

export interface MethodAgreement {
  method: string;
  pooled: Correlations;
  averaged: Correlations;
}

export interface Overview {
  summary: Summary;
  methods: Array<[string, string]>;
  agreements: Array<MethodAgreement>;
  editedRows: Array<[number, string]>;
  filters: Record<string, Array<string>>;
}

export interface CorpusView {
  summary: Summary;
  methods: Array<[string, string]>;
  agreements: Array<MethodAgreement>;
  editedRows: Array<[number, string]>;
  filters: Record<string, Array<string>>;
  query: Query;
  directed: boolean;
  labelPairs: Array<Array<string>>;
  total: number;
  pageSize: number;
  lines: Array<Line>;
  top: Array<Line>;
  selected: Line | null;
  textTotal: number;
  textPageSize: number;
  texts: Array<ScoredExcerpt>;
}

export interface Opened {
  index: number;
  row: string;
  draft: boolean;
  edited: boolean;
}

export interface ArchivedLine {
  id: number;
  label_a: string;
  label_b: string;
  word_a?: string;
  word_b?: string;
  label?: string;
  word?: string;
  sum: number;
  mean: number;
  count: number;
  members: Array<[number, number]>;
}

export interface ArchivedTable {
  grouping: Record<string, string | boolean>;
  directed: boolean;
  lines: Array<ArchivedLine>;
}

export interface ArchivedText {
  view: EditorView;
  opened: Opened;
}

export interface Archive {
  view: CorpusView;
  note: string;
  tables: Array<ArchivedTable>;
  excerpts: Record<number, Excerpt>;
  texts: Record<number, ArchivedText>;
}
