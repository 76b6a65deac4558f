import type { ViewKind } from "../protocol";
import reportStyles from "../report/styles.css";
import { Comparison } from "./Comparison";
import styles from "./styles.css";

export const comparison: ViewKind = {
  Root: Comparison,
  styles: [reportStyles, styles],
  traits: ["_comparison", "_drilled"],
  keepScores: [],
  replaceable: ["comparison_drill"],
};
