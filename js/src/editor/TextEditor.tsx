import { useEffect } from "preact/hooks";
import { Button, onEscape } from "../controls";
import { useScene } from "./scene";
import { applyTyping, type Subject, same, setTyping, type Typing, typingOf } from "./typing";

interface Props {
  subject: Subject;
  typing: Typing;
  onClose: () => void;
}

export function TextEditor({ subject, typing, onClose }: Props) {
  const { client, view } = useScene();
  const { texts, base } = typing;

  // The box follows what is done meanwhile, such as an untick, and keeps what was typed.
  useEffect(() => {
    const current = view.texts;
    const follow = (merged: string[]) => {
      if (typingOf(client, subject) === typing)
        setTyping(client, subject, { texts: merged, base: current });
    };
    if (same(base, current)) return;
    if (same(texts, base) || same(texts, current)) return follow(current);
    client.ask({ op: "rebase", texts, base }).then(({ content }) => {
      const isCurrent = same(current, client.model.get("_view").texts ?? []);
      if (content && isCurrent) follow(JSON.parse(content));
    });
  }, [JSON.stringify(view.texts)]);

  const submit = async (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
    if (await applyTyping(client, subject)) onClose();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit(event);
    else onEscape(onClose)(event);
  };

  return (
    <form class="editor" aria-label="Text editor" onSubmit={submit} onKeyDown={onKeyDown}>
      {texts.map((text, index) => (
        <textarea
          key={index}
          dir="auto"
          rows={Math.min(10, 2 + Math.floor(text.length / 90))}
          aria-label={texts.length > 1 ? `Counterfactual, segment ${index + 1}` : "Counterfactual"}
          readOnly={client.editing}
          value={text}
          onInput={({ currentTarget }) =>
            setTyping(client, subject, {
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
