import { Button } from "../controls";
import { useScene } from "./scene";

export function Toolbar({ onEditText }: { onEditText: () => void }) {
  const { client, view } = useScene();
  const { live } = view;
  if (!live) return null;
  return (
    <div class="group">
      <Button class="edit-text" onClick={onEditText}>
        Edit text
      </Button>
      <Button enabled={live.canUndo} onClick={() => client.send({ op: "undo" })}>
        Undo
      </Button>
      <Button enabled={live.canRedo} onClick={() => client.send({ op: "redo" })}>
        Redo
      </Button>
      <Button enabled={live.canReset} onClick={() => client.send({ op: "reset" })}>
        Reset
      </Button>
    </div>
  );
}

/** The actions that take many passes. */
export function SearchTools() {
  const { client, view } = useScene();
  const { live } = view;
  if (!live) return null;
  const idle = !client.model.get("_activity").task;
  const at = live.alternative;
  const step = (index: number) =>
    client.send(index < live.found ? { op: "alternative", index } : { op: "find" });
  return (
    <div class="group">
      {at !== null && (
        <>
          <span class="muted">
            Alternative {at + 1} of {live.found}
          </span>
          <Button enabled={idle && at > 0} onClick={() => step(at - 1)}>
            Previous
          </Button>
          <Button enabled={idle} onClick={() => step(at + 1)}>
            Next
          </Button>
        </>
      )}
      <Button enabled={idle} onClick={() => client.send({ op: "find" })}>
        Find a counterfactual
      </Button>
      <Button
        enabled={idle && view.edits.filter((edit) => edit.on).length > 1}
        onClick={() => client.send({ op: "sparsify" })}
      >
        Keep only what is needed
      </Button>
    </div>
  );
}

export function MoreMethods() {
  const { client, view } = useScene();
  if (!view.live?.methods.length || !view.edits.length) return null;
  return (
    <fieldset class="group muted" aria-label="More methods">
      Also score by
      {view.live.methods.map(([method, title]) => (
        <Button key={method} onClick={() => client.send({ op: "method", method })}>
          + {title}
        </Button>
      ))}
    </fieldset>
  );
}
