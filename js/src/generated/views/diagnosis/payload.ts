// Generated from cfi_widgets/views/diagnosis/payload.py by `make bundle`.

export type Stretch = [kept: string, marked: string];

export interface CauseView {
  phrase: string;
  toward: string;
  texts: number;
  fixed: number;
  broken: number;
  evidence: string;
  shares: Array<Array<string>>;
  teachers: Array<[string, Array<Stretch>]>;
}

export interface Case {
  row: string;
  text: Array<Stretch>;
  label: string;
  before: string;
  after: string;
  cause: number | null;
  slices: Array<string>;
}

export type Slice = [value: string, texts: number, errors: number, explained: number];

export interface DiagnosisView {
  findings: Array<string>;
  cautions: Array<string>;
  truth: string;
  causes: Array<CauseView>;
  cases: Array<Case>;
  confusion: Array<[string, string, number]>;
  slices: Array<[string, Array<Slice>]>;
  note: string;
}

export interface Picked {
  case: number | null;
  unticked: Array<number>;
}

export interface OpenCase {
  op: "diagnosis_open";
  case: number | null;
}

export interface Untick {
  op: "diagnosis_untick";
  causes: Array<number>;
}

export interface CausesFigure {
  op: "diagnosis_figure";
}

export interface ErrorsTable {
  op: "diagnosis_table";
}

export type DiagnosisRequest = OpenCase | Untick | CausesFigure | ErrorsTable;
