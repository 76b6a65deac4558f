// What widgets/browsing.py sends, and what widgets/corpus.py accepts.

export type Measure = "sum" | "mean" | "count";

export interface Query {
  method: string;
  by: "pair" | "word";
  symmetric: boolean;
  lemmatize: boolean;
  flipped_only: boolean;
  measure: Measure;
  min_count: number;
  labels: string[] | null;
  metadata: Record<string, string> | null;
  search: string;
  sort: string;
  descending: boolean;
  page: number;
  selected: number | null;
  text_page: number;
}

/** A line has two words when grouped by pair, and one word with its label when grouped by word. */
export interface Line extends Record<Measure, number> {
  id: number;
  label_a: string;
  label_b: string;
  word_a?: string;
  word_b?: string;
  label?: string;
  word?: string;
}

export interface Excerpt {
  index: number;
  row: string;
  score: number;
  edited: boolean;
  parts: [before: string, original: string, replacement: string, after: string];
}

type Correlations = [spearman: number | null, kendall: number | null, count: number];

export interface CorpusView {
  summary: Record<"explained" | "flipped" | "failed" | "cut" | "edited", number> & {
    reasons: [reason: string, count: number][];
  };
  methods: [name: string, title: string][];
  /** Of the first method with each other one. */
  agreements: { method: string; rows: [pooled: Correlations, averaged: Correlations] }[];
  editedRows: [index: number, row: string][];
  filters: Record<string, string[]>;
  query: Query;
  /** Whether a line counts swaps from its first word to its second only. */
  directed: boolean;
  labelPairs: string[][];
  total: number;
  pageSize: number;
  lines: Line[];
  top: Line[];
  selected: Line | null;
  textTotal: number;
  textPageSize: number;
  texts: Excerpt[];
}

export interface Opened {
  index: number;
  row: string;
  draft: boolean;
  edited: boolean;
}

export type CorpusRequest =
  | { op: "query"; changes: Partial<Query> }
  | { op: "open"; index: number | null }
  | { op: "keep" | "revert" | "csv" | "flow" };

/** What each part of the corpus view is given. */
export interface PartProps {
  view: CorpusView;
  change(changes: Partial<Query>): void;
}
