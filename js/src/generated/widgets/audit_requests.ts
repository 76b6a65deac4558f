// Generated from cfi_widgets/widgets/audit_requests.py by `make bundle`.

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
