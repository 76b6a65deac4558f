import type { Archive } from "../generated/views/corpus/payload";
import type { EditorView } from "../generated/views/explanation/payload";
import { widgetOf } from "../live";
import { onPage, showPage } from "../offline";
import { browse } from "./archive";
import { corpus } from "./kind";

export default widgetOf(corpus);

onPage<Archive>((archive) => {
  const first = { _corpus: browse(archive, archive.view, {}), _opened: {}, _note: archive.note };

  showPage(corpus, first, (request, traits) => {
    if (request.op === "query")
      return { _corpus: browse(archive, traits._corpus, request.changes) };
    if (request.op !== "open") return undefined;
    const [view, opened] = archive.texts[request.index ?? -1] ?? [];
    return { _view: view ?? ({} as EditorView), _opened: opened ?? {} };
  });
});
