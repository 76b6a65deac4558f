import type { ViewKind } from "../protocol";
import { Editor } from "./Editor";
import styles from "./styles.css";

export const editor: ViewKind = {
  Root: Editor,
  styles: [styles],
  traits: ["_view", "_display", "_printed"],
  keepScores: [
    "suggest",
    "lock",
    "diff",
    "ranking",
    "method",
    "remove",
    "verdict",
    "verify",
    "judge",
    "curves",
    "find",
    "sparsify",
    "cancel",
    "retry",
  ],
  replaceable: ["suggest", "target", "cancel", "curves"],
};

/** For a view that draws an `<Editor>` inside itself. */
export function withEditor(kind: ViewKind): ViewKind {
  return {
    ...kind,
    styles: [...editor.styles, ...kind.styles],
    traits: [...editor.traits, ...kind.traits],
    keepScores: [...editor.keepScores, ...kind.keepScores],
    replaceable: [...editor.replaceable, ...kind.replaceable],
  };
}
