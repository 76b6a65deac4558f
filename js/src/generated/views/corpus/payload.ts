// Generated from cfi_widgets/views/corpus/payload.py by `make bundle`.
import type { EditorView } from "./../explanation/payload";

export const TOP_PAIRS = 35;

export const TOP_THEMES = 20;

export const LONGEST_PHRASE = 120;

export const NO_WORD = "\u2205 is no word: the edit adds or removes what stands opposite.";

export type Measure = "sum" | "mean" | "count";

export type By = "pair" | "word" | "theme";

export type Meaning = "changed" | "same" | "unknown";

export interface Query {
  method: string;
  by: "pair" | "word" | "theme";
  symmetric: boolean;
  lemmatize: boolean;
  flipped_only: boolean;
  measure: "sum" | "mean" | "count";
  min_count: number;
  labels: Array<string> | null;
  metadata: Record<string, string> | null;
  meaning: "changed" | "same" | "unknown" | null;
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
  interval?: [number, number];
}

export interface Excerpt {
  index: number;
  row: string;
  edited: boolean;
  meaning: "changed" | "same" | "unknown";
  before: string;
  original: string;
  replacement: string;
  after: string;
}

export interface ScoredExcerpt {
  index: number;
  row: string;
  edited: boolean;
  meaning: "changed" | "same" | "unknown";
  before: string;
  original: string;
  replacement: string;
  after: string;
  score: number;
  isReversed: boolean;
}

export type RowLink = [place: number | null, row: string];

export interface Notice {
  heading: string;
  message: string;
  count: number;
  rows: Array<RowLink>;
}

export interface Overview {
  notices: Array<Notice>;
  methods: Array<[string, string]>;
  hasThemes: boolean;
  agreements: Array<string>;
  editedRows: Array<RowLink>;
  filters: Record<string, Array<string>>;
}

export interface Legend {
  directed: boolean;
  audit: boolean;
  caption: string;
  largest: Record<string, number>;
  whyEmpty: string;
  labelPairs: Array<Array<string>>;
}

export interface Tally {
  counts: string;
  meanings: Record<"changed" | "same" | "unknown", number>;
}

export interface CorpusView {
  notices: Array<Notice>;
  methods: Array<[string, string]>;
  hasThemes: boolean;
  agreements: Array<string>;
  editedRows: Array<RowLink>;
  filters: Record<string, Array<string>>;
  directed: boolean;
  audit: boolean;
  caption: string;
  largest: Record<string, number>;
  whyEmpty: string;
  labelPairs: Array<Array<string>>;
  query: Query;
  tally: Tally;
  total: number;
  pageSize: number;
  lines: Array<Line>;
  top: Array<Line>;
  selected: Line | null;
  searched: string;
  textTotal: number;
  textPageSize: number;
  texts: Array<ScoredExcerpt>;
}

export interface Opened {
  index: number;
  row: string;
  draft: boolean;
  edited: boolean;
  standIns: Record<string, string>;
  isMarked: boolean;
  wasMarked: boolean;
}

export interface Reviewed {
  index: number;
  row: string;
  place: number;
  total: number;
  marked: number;
  source: string;
  target: string;
  verdict: boolean | null;
  judged: "changed" | "same" | "unknown";
  segments: Array<Array<[string | null, string]>>;
}

export interface Revisions {
  isChanged: boolean;
  drafts: Array<RowLink>;
  reviewable: number;
  review: Reviewed | null;
}

export type ArchivedLine = [id: number, keys: Array<number>, sum: number, edits: number, interval: [number, number] | null, members: Array<[number, number, boolean]>];

export interface ArchivedTable {
  grouping: Record<string, string | boolean | null>;
  legend: Legend;
  tallies: Array<[Array<string>, Tally]>;
  columns: Array<string>;
  lines: Array<ArchivedLine>;
  total: number;
}

export interface Archive {
  view: CorpusView;
  note: string;
  words: Array<string>;
  tables: Array<ArchivedTable>;
  excerpts: Record<number, Excerpt>;
  phrases: Record<number, Array<number>>;
  texts: Record<number, [EditorView, Opened]>;
}

export interface ChangeQuery {
  op: "query";
  changes: Partial<Query>;
}

export interface Open {
  op: "open";
  index: number | null;
}

export interface Keep {
  op: "keep";
}

export interface Revert {
  op: "revert";
}

export interface StartReview {
  op: "review";
  on: boolean;
}

export interface Step {
  op: "step";
  by: number;
}

export interface Mark {
  op: "mark";
  index: number;
  verdict: boolean | null;
}

export interface LinesTable {
  op: "csv";
}

export interface FlowFigure {
  op: "flow";
}

export type CorpusRequest = ChangeQuery | Open | Keep | Revert | StartReview | Step | Mark | LinesTable | FlowFigure;
