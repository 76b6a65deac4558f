import { Button } from "../controls";
import { useScene } from "./scene";

export function Header({ onEditText }: { onEditText: () => void }) {
  const { client, view, display, setDisplay, preview } = useScene();
  const { live } = view;
  return (
    <div class="row">
      <div class="verdict" aria-live="polite">
        <strong>
          <bdi>{view.source}</bdi> → <bdi>{view.predicted}</bdi>
        </strong>
        <span class={view.flipped ? "badge flipped" : "badge"}>
          {view.flipped ? "✓" : "✗"} {view.outcome}
        </span>
        <span class="muted">
          p(<bdi>{view.target}</bdi>) {view.probabilities}
          {view.logits && ` · ${view.scale} ${view.logits}`}
        </span>
      </div>
      <div class="group tools">
        {live && (
          <>
            {/* Redo comes first, so that Undo stays under the pointer when it appears. */}
            {live.canRedo && (
              <Button class="quiet" onClick={() => client.send({ op: "redo" })}>
                Redo
              </Button>
            )}
            <Button
              class="quiet"
              enabled={live.canUndo}
              onClick={() => client.send({ op: "undo" })}
            >
              Undo
            </Button>
            <Button class="edit-text" onClick={onEditText}>
              Edit text
            </Button>
            <Search generators={live.generators} />
          </>
        )}
        <button
          type="button"
          class="quiet more"
          hidden={preview}
          aria-expanded={display.more ?? false}
          onClick={() => setDisplay({ more: !display.more })}
        >
          More
        </button>
      </div>
    </div>
  );
}

function Search({ generators }: { generators: string[] }) {
  const { client, display, setDisplay } = useScene();
  const { generator = 0 } = display;
  return (
    <div class="choice">
      <Button
        enabled={!client.model.get("_activity").task?.asked}
        onClick={() => client.send({ op: "find", generator })}
      >
        Find a counterfactual
      </Button>
      <select
        aria-label="Search with"
        title="TIGTEC looks for the smallest flip, Rewriter for a text that says the opposite, and LLMRewriter asks your language model."
        value={generator}
        onChange={(event) => setDisplay({ generator: Number(event.currentTarget.value) })}
      >
        {generators.map((title, index) => (
          <option key={index} value={index}>
            {title}
          </option>
        ))}
      </select>
    </div>
  );
}
