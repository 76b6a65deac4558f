import { withEditor } from "../editor/kind";
import { Corpus } from "./Corpus";
import styles from "./styles.css";

export const corpus = withEditor({
  Root: Corpus,
  styles: [styles],
  traits: ["_corpus", "_opened", "_work"],
  keepScores: ["query", "csv", "flow", "review", "step", "mark"],
  replaceable: ["query"],
  merge: (earlier, later) =>
    earlier.op === "query" && later.op === "query"
      ? { ...later, changes: { ...earlier.changes, ...later.changes } }
      : later,
});
