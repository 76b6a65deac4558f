// Generated from cfi_widgets/widgets/editor/payload.py by `make bundle`.

export interface Task {
  stage: string;
  passes: number;
  asked: boolean;
}

export interface Activity {
  working: boolean;
  task: Task | null;
}
