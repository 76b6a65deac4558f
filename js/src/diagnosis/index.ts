import { withEditor } from "../editor/kind";
import type { DiagnosisView } from "../generated/views/diagnosis/payload";
import { widgetOf } from "../live";
import { onPage, showPage } from "../offline";
import reportStyles from "../report/styles.css";
import { Diagnosis } from "./Diagnosis";
import styles from "./styles.css";

const diagnosis = withEditor({
  Root: Diagnosis,
  styles: [reportStyles, styles],
  traits: ["_diagnosis", "_picked"],
  keepScores: ["diagnosis_untick", "diagnosis_figure", "diagnosis_table"],
  replaceable: ["diagnosis_open", "diagnosis_untick"],
});

export default widgetOf(diagnosis);

onPage<DiagnosisView>((view) =>
  showPage(diagnosis, { _diagnosis: view, _picked: { case: null, unticked: [] } }),
);
