import { useLayoutEffect, useState } from "preact/hooks";
import type { Client } from "./client";
import { Corpus } from "./corpus/Corpus";
import { Editor } from "./editor/Editor";

export function App({ client }: { client: Client }) {
  const [, redraw] = useState({});
  useLayoutEffect(() => client.attach(() => redraw({})), [client]);
  const corpus = client.model.get("_corpus");
  if (corpus) return <Corpus client={client} view={corpus} />;
  return <Editor client={client} view={client.model.get("_view")} />;
}
