import { useEffect, useRef } from "preact/hooks";
import type { Client } from "../client";
import { Button } from "../controls";
import { Editor } from "../editor/Editor";
import { applyTyping, setTyping, typedSubjects } from "../editor/typing";
import type { Opened, RowLink } from "../generated/views/corpus/payload";

/** Words that are typed and not applied are the browser's alone, so their subject names the row. */
const subjectOf = ({ index, row }: Opened) => JSON.stringify([index, row]);

/** The texts with changes that the corpus does not have, whether applied or only typed. */
export function draftsOf(client: Client): RowLink[] {
  if (!client.connected) return [];
  const typed = typedSubjects(client).map((subject) => JSON.parse(`${subject}`) as RowLink);
  return [...new Map([...typed, ...(client.model.get("_work")?.drafts ?? [])])];
}

function verdictNote({ isMarked, wasMarked }: Opened, isDraft: boolean): string | undefined {
  if (isDraft && isMarked)
    return "Your verdict is on the text as the corpus has it. Keeping this edit clears that verdict.";
  if (!isDraft && wasMarked && !isMarked)
    return "Your verdict was on the text before the edit, so this one has none. Revert restores both.";
}

interface Props {
  client: Client;
  /** How often this view has opened a text. After a reload, one is open and must not take focus. */
  openings: number;
  onClose: () => void;
}

export function OpenedText({ client, openings, onClose }: Props) {
  const { model } = client;
  const opened = model.get("_opened") as Opened;
  const asked = model.get("_corpus").query.method;
  const method = opened.standIns[asked] ?? asked;
  const subject = subjectOf(opened);
  const isTyped = typedSubjects(client).includes(subject);
  const isDraft = opened.draft || isTyped;
  const note = verdictNote(opened, isDraft);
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
  const keep = async () => {
    if (await applyTyping(client, subject)) await client.send({ op: "keep" });
  };
  const revert = () => {
    setTyping(client, subject);
    // With typed words alone, the kernel would take back the kept edit too.
    if (opened.draft || !isTyped) void client.send({ op: "revert" });
  };

  return (
    <fieldset ref={section} class="opened" aria-label="Opened text" tabIndex={-1}>
      <div class="row">
        <div class="verdict">
          <strong>
            Row <bdi>{opened.row}</bdi>
          </strong>
          {opened.edited && <span class="badge">edited</span>}
          {isDraft && <span class="badge">draft, not in the corpus</span>}
        </div>
        <div class="group">
          {model.get("_view").live && client.connected && (
            <>
              {isDraft && opened.edited && (
                <span class="muted">Revert goes back to the kept edit.</span>
              )}
              <Button enabled={isDraft} onClick={keep}>
                Keep in corpus
              </Button>
              <Button enabled={(isDraft || opened.edited) && !client.editing} onClick={revert}>
                Revert
              </Button>
            </>
          )}
          <Button onClick={onClose}>Close text</Button>
        </div>
      </div>
      {note && (
        <div class="notice" role="note">
          {note}
        </div>
      )}
      <Editor key={opened.index} subject={subject} client={client} />
    </fieldset>
  );
}
