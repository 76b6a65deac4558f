import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, onEscape } from "../controls";
import { fixed } from "../format";
import { Name } from "./Name";
import type { PieceAction } from "./protocol";
import { useScene } from "./scene";

interface Props {
  piece: number;
  onClose: (piece: number) => void;
}

export function WordEditor({ piece: number, onClose }: Props) {
  const { client, view, pieces, sendFor } = useScene();
  const piece = pieces[number];
  const offered = view.live?.suggestions;
  const [text, setText] = useState(piece?.edited.trim() ?? "");
  const input = useRef<HTMLInputElement>(null);
  const send = (request: PieceAction) => sendFor(number, request);

  useLayoutEffect(() => {
    input.current?.focus();
    input.current?.select();
  }, []);
  useEffect(() => void send({ op: "suggest" }), []);
  // The kernel drops them whenever the text around the word or the target changes.
  const had = useRef(false);
  useEffect(() => {
    if (had.current && !offered) send({ op: "suggest" });
    had.current = Boolean(offered);
  }, [offered]);
  if (!piece) return null;

  const close = () => onClose(number);
  const apply = async (request: PieceAction) => {
    if (!client.editing && (await send(request))) close();
  };
  const word = piece.original.trim();
  const locked = view.live?.locked.some((other) => other.toLowerCase() === word.toLowerCase());
  const { edit } = piece;
  const at = edit ? view.edits.indexOf(edit) : -1;

  return (
    <form
      class="editor"
      aria-label="Word editor"
      onKeyDown={onEscape(close)}
      onSubmit={(event) => {
        event.preventDefault();
        apply({ op: "replace", text });
      }}
    >
      <div class="group">
        <span class="subject">
          <Name piece={piece} />
        </span>
        <input
          ref={input}
          type="text"
          dir="auto"
          aria-label="New word"
          readOnly={client.editing}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button type="submit" class="primary">
          Replace
        </button>
        <Button onClick={() => apply({ op: "insert", text, after: false })}>Insert before</Button>
        <Button onClick={() => apply({ op: "insert", text, after: true })}>Insert after</Button>
        <Button onClick={() => apply({ op: "replace", text: "" })}>Delete</Button>
        <Button class="quiet" onClick={close}>
          Close
        </Button>
      </div>
      <div class="group">
        {edit && (
          <Button onClick={() => apply({ op: "switch", on: !edit.on })}>
            {edit.on ? "Switch off" : "Switch on"}
          </Button>
        )}
        {view.live?.canMerge[at] && (
          <Button onClick={() => apply({ op: "merge" })}>Merge with next</Button>
        )}
        {view.live?.canSplit[at] && <Button onClick={() => apply({ op: "split" })}>Split</Button>}
        {word && (
          <Button
            pressed={locked}
            onClick={() => client.send({ op: "lock", word, locked: !locked })}
          >
            Lock for search
          </Button>
        )}
      </div>
      {offered?.piece === number && (
        <fieldset class="group suggestions" aria-label="Suggestions">
          <span class="muted">
            {offered.error ??
              (offered.words?.length ? `Suggestions, with p(${view.target}):` : null) ??
              (offered.words ? "No suggestions." : "Looking for suggestions…")}
          </span>
          {offered.words?.map(([suggestion, probability]) => (
            <Button key={suggestion} onClick={() => apply({ op: "replace", text: suggestion })}>
              <bdi>{suggestion}</bdi> <span class="muted">{fixed(probability)}</span>
            </Button>
          ))}
        </fieldset>
      )}
    </form>
  );
}
