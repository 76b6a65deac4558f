// Generated from cfi_widgets/widgets/editor/payload.py by `make bundle`.

export interface Task {
  stage: string;
  passes: number;
}

export interface Activity {
  working: boolean;
  task: Task | null;
}
