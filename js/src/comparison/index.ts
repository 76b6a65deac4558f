import type { ComparisonPage } from "../generated/views/comparison/payload";
import { widgetOf } from "../live";
import { onPage, showPage } from "../offline";
import { comparison } from "./kind";

export default widgetOf(comparison);

onPage<ComparisonPage>(({ view, lines, rows }) => {
  showPage(comparison, { _comparison: view, _drilled: { line: null, row: null } }, (request) => {
    if (request.op !== "comparison_drill") return undefined;
    const line = lines.find(({ id }) => id === request.line) ?? null;
    return { _drilled: { line, row: rows.find(({ id }) => id === request.row) ?? null } };
  });
});
