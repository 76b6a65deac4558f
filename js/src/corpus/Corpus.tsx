import { useRef, useState } from "preact/hooks";
import { type Client, WAITING } from "../client";
import { Button } from "../controls";
import { Downloads } from "../Downloads";
import { Editor } from "../editor/Editor";
import type { Query } from "../generated/views/corpus/payload";
import { Filters } from "./Filters";
import { Flow } from "./Flow";
import { Lines } from "./Lines";
import { Summary } from "./Summary";
import { Texts } from "./Texts";

export function Corpus({ client }: { client: Client }) {
  const view = client.model.get("_corpus");
  const [hovered, setHovered] = useState<number | null>(null);
  const opened = client.model.get("_opened");
  const editor = client.model.get("_view");
  const isOpen = opened.index !== undefined && editor.revision !== undefined;
  const card = useRef<HTMLDivElement>(null);
  const open = async (index: number) => {
    if (!(await client.send({ op: "open", index }))) return;
    // The editor stands below a long table, and is drawn a moment after the reply.
    requestAnimationFrame(() =>
      card.current?.querySelector(".diff")?.scrollIntoView({ block: "nearest" }),
    );
  };
  const change = (changes: Partial<Query>) => void client.send({ op: "query", changes });
  const linked = { view, change, hovered, setHovered };
  const hasFlow = view.query.by === "pair" && view.total > 0;
  const note = client.model.get("_note");

  return (
    <div ref={card} class="card corpus">
      <div class="row">
        <Summary view={view} />
        <Downloads
          client={client}
          figure={hasFlow ? ["flow plot", { op: "flow" }] : undefined}
          table={["g-CFI", { op: "csv" }]}
        />
      </div>
      {note && <div class="muted">{note}</div>}
      <fieldset class="controls" disabled={!client.connected}>
        <Filters view={view} change={change} />
      </fieldset>
      {view.editedRows.length > 0 && (
        <fieldset class="group muted" aria-label="Edited rows">
          Edited rows
          {view.editedRows.map(([index, row]) => (
            <Button key={index} onClick={() => open(index)}>
              {row}
            </Button>
          ))}
        </fieldset>
      )}
      {client.waiting && !isOpen && (
        <div class="muted" role="status">
          {WAITING}
        </div>
      )}
      {client.error && !isOpen && (
        <div class="notice error" role="alert">
          <b>Error:</b> {client.error}
        </div>
      )}
      <div class="results">
        {hasFlow && <Flow {...linked} />}
        <div class="ranking">
          <Lines {...linked} />
          <Texts view={view} change={change} opened={opened.index} onOpen={open} />
        </div>
      </div>
      {isOpen && (
        <>
          <div class="row">
            <div class="verdict">
              <strong>
                Row <bdi>{opened.row}</bdi>
              </strong>
              {opened.edited && <span class="badge">edited</span>}
              {opened.draft && <span class="badge">draft, not in the corpus</span>}
            </div>
            <div class="group">
              {editor.live && client.connected && (
                <>
                  <Button enabled={opened.draft} onClick={() => client.send({ op: "keep" })}>
                    Keep in corpus
                  </Button>
                  <Button
                    enabled={opened.draft || opened.edited}
                    onClick={() => client.send({ op: "revert" })}
                  >
                    Revert
                  </Button>
                </>
              )}
              <Button onClick={() => client.send({ op: "open", index: null })}>Close text</Button>
            </div>
          </div>
          <Editor key={opened.index} client={client} />
        </>
      )}
    </div>
  );
}
