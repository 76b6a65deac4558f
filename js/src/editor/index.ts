import type { ExplanationPage } from "../generated/views/explanation/payload";
import { widgetOf } from "../live";
import { onPage, showPage } from "../offline";
import { editor } from "./kind";

export default widgetOf(editor);

onPage<ExplanationPage>(({ view, method }) => {
  showPage(editor, { _view: view, _display: { method } });
});
