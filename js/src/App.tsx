import { useLayoutEffect, useState } from "preact/hooks";
import type { Client } from "./client";
import { Corpus } from "./corpus/Corpus";
import { Editor } from "./editor/Editor";

export function App({ client }: { client: Client }) {
  const [, redraw] = useState({});
  useLayoutEffect(() => client.attach(() => redraw({})), [client]);
  const corpus = client.model.get("_corpus");
  return (
    <>
      {!client.connected && (
        <div class="notice gone" role="alert">
          The kernel was restarted or shut down. This is the last result, read-only. Run the cell
          again to go on.
        </div>
      )}
      {corpus ? <Corpus client={client} view={corpus} /> : <Editor client={client} />}
    </>
  );
}
