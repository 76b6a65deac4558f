import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, onEscape } from "../controls";
import { useScene } from "./scene";

const same = (a: string[], b: string[]) => a.every((text, index) => text === b[index]);

export function TextEditor({ onClose }: { onClose: () => void }) {
  const { client, view } = useScene();
  // `base` is the counterfactual that `texts` were typed over.
  const [{ texts, base }, setDraft] = useState({ texts: view.texts, base: view.texts });
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => form.current?.querySelector("textarea")?.focus(), []);

  // The box follows what is done meanwhile, such as an untick, and keeps what was typed.
  useEffect(() => {
    const current = view.texts;
    const follow = (merged: string[]) =>
      setDraft((now) => (now.texts === texts ? { texts: merged, base: current } : now));
    if (same(texts, base) || same(texts, current)) return follow(current);
    client.ask({ op: "rebase", texts, base }).then(({ content }) => {
      const isCurrent = same(client.model.get("_view").texts, current);
      if (content && isCurrent) follow(JSON.parse(content));
    });
  }, [JSON.stringify(view.texts)]);

  const submit = async (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
    if (await client.send({ op: "rewrite", texts, base })) onClose();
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
            setDraft({
              base,
              texts: texts.map((old, i) => (i === index ? currentTarget.value : old)),
            })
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
