import { useLayoutEffect, useState } from "preact/hooks";
import type { Client } from "./client";
import { useCopyIsBehind } from "./savedCopy";

export function App({ client }: { client: Client }) {
  const [, redraw] = useState({});
  useLayoutEffect(() => client.attach(() => redraw({})), [client]);
  const { Root } = client.kind;
  const copyIsBehind = useCopyIsBehind(client.model);
  return (
    <>
      {!client.connected && (
        <div class="notice gone" role="alert">
          The kernel was restarted or shut down. This is the last result, read-only. Run the cell
          again to go on.
        </div>
      )}
      {client.silent && (
        <div class="notice gone" role="alert">
          No answer has come from the kernel. If no cell is running, this view has lost touch with
          it: run this cell again.
        </div>
      )}
      <Root client={client} />
      {copyIsBehind && client.connected && (
        <div class="notice gone" role="note">
          This page was reloaded, so the saved notebook will not show your latest changes. To keep
          them, display the widget again in a cell.
        </div>
      )}
    </>
  );
}
