import type { ExplanationPage } from "../generated/views/explanation/payload";
import { pageContent, showPage } from "../offline";
import { editor } from "./kind";

const { view, method } = await pageContent<ExplanationPage>();
showPage(editor, { _view: view, _display: { method } });
