import type { ComparisonPage } from "../generated/views/comparison/payload";
import { pageContent, showPage } from "../offline";
import { comparison } from "./kind";

const { view, lines, rows } = await pageContent<ComparisonPage>();

showPage(comparison, { _comparison: view, _drilled: { line: null, row: null } }, (request) => {
  if (request.op !== "comparison_drill") return undefined;
  const line = lines.find(({ id }) => id === request.line) ?? null;
  return { _drilled: { line, row: rows.find(({ id }) => id === request.row) ?? null } };
});
