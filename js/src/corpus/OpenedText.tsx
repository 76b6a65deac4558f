import { useEffect, useRef } from "preact/hooks";
import type { Client } from "../client";
import { Button } from "../controls";
import { Editor } from "../editor/Editor";

interface Props {
  client: Client;
  /** How often this view has opened a text. After a reload, one is open and must not take focus. */
  openings: number;
  onClose: () => void;
}

export function OpenedText({ client, openings, onClose }: Props) {
  const { model } = client;
  const opened = model.get("_opened");
  const { method } = model.get("_corpus").query;
  const section = useRef<HTMLFieldSetElement>(null);
  useEffect(() => {
    model.set("_display", { ...model.get("_display"), method });
    model.save_changes();
  }, [model, method, opened.index]);
  useEffect(() => {
    if (!openings) return;
    // The editor stands below a long table.
    section.current?.focus({ preventScroll: true });
    section.current?.querySelector(".diff")?.scrollIntoView({ block: "nearest" });
  }, [openings]);

  return (
    <fieldset ref={section} class="opened" aria-label="Opened text" tabIndex={-1}>
      <div class="row">
        <div class="verdict">
          <strong>
            Row <bdi>{opened.row}</bdi>
          </strong>
          {opened.edited && <span class="badge">edited</span>}
          {opened.draft && <span class="badge">draft, not in the corpus</span>}
        </div>
        <div class="group">
          {model.get("_view").live && client.connected && (
            <>
              {opened.draft && opened.edited && (
                <span class="muted">Revert goes back to the kept edit.</span>
              )}
              <Button enabled={!!opened.draft} onClick={() => client.send({ op: "keep" })}>
                Keep in corpus
              </Button>
              <Button
                enabled={!!(opened.draft || opened.edited) && !client.editing}
                onClick={() => client.send({ op: "revert" })}
              >
                Revert
              </Button>
            </>
          )}
          <Button onClick={onClose}>Close text</Button>
        </div>
      </div>
      <Editor key={opened.index} client={client} />
    </fieldset>
  );
}
