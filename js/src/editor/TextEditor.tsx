import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, onEscape } from "../controls";
import { useScene } from "./scene";

export function TextEditor({ onClose }: { onClose: () => void }) {
  const { client, view } = useScene();
  const [texts, setTexts] = useState(view.texts);
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => form.current?.querySelector("textarea")?.focus(), []);

  const submit = async (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
    if (await client.send({ op: "rewrite", texts })) onClose();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit(event);
    else onEscape(onClose)(event);
  };

  return (
    <form
      ref={form}
      class="editor"
      aria-label="Text editor"
      onSubmit={submit}
      onKeyDown={onKeyDown}
    >
      {texts.map((text, index) => (
        <textarea
          key={index}
          dir="auto"
          rows={Math.min(10, 2 + Math.floor(text.length / 90))}
          aria-label={texts.length > 1 ? `Counterfactual, segment ${index + 1}` : "Counterfactual"}
          readOnly={client.editing}
          value={text}
          onInput={({ currentTarget }) =>
            setTexts(texts.map((old, i) => (i === index ? currentTarget.value : old)))
          }
        />
      ))}
      <div class="group">
        <button type="submit" class="primary">
          Re-score
        </button>
        <Button onClick={onClose}>Discard</Button>
      </div>
    </form>
  );
}
