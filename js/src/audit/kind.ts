import { withEditor } from "../editor/kind";
import reportStyles from "../report/styles.css";
import { Audit } from "./Audit";
import styles from "./styles.css";

export const audit = withEditor({
  Root: Audit,
  styles: [reportStyles, styles],
  traits: ["_audit", "_chosen"],
  keepScores: ["audit_figure", "audit_table"],
  replaceable: ["audit_choose"],
});
