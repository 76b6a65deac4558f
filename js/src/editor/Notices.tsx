import { WAITING } from "../client";
import { Button } from "../controls";
import { count } from "../format";
import type { Live } from "../generated/views/explanation/payload";
import { caveatOf, useScene } from "./scene";

const GUARANTEES = {
  minimum: "No smaller set of these changes flips the label.",
  irreducible: "No single change can be dropped, though a smaller set may exist.",
  budget: "",
};

export function Status() {
  const scene = useScene();
  const { client, view, stale } = scene;
  const { live } = view;
  const task = (live || scene.preview) && client.model.get("_activity").task;
  let text = live ? "Click any word to change it." : "Read-only: no model is attached.";
  if (view.guarantee) text = GUARANTEES[view.guarantee];
  if (stale) text = live?.stopped ? "Scoring has stopped." : "";
  if (task) text = `${task.stage || (task.asked || !stale ? "Starting" : "Scoring")}…`;
  if (client.waiting) text = WAITING;
  const hasNone = scene.preview && !scene.provisional;
  const caveat = stale && !hasNone ? `Scores are ${caveatOf(scene)}. ` : "";
  return (
    <div class="group muted">
      {live && live.alternative !== null && <Alternatives live={live} at={live.alternative} />}
      <span role="status">{`${caveat}${text}`}</span>
      {live && task && (
        <span class="group progress">
          <Button onClick={() => client.send({ op: "cancel" })}>Cancel</Button>
          {count(task.passes, "pass", "passes")}
        </span>
      )}
      {live?.stopped && !live.failure && !task && (
        <Button onClick={() => client.send({ op: "retry" })}>Score now</Button>
      )}
    </div>
  );
}

function Alternatives({ live, at }: { live: Live; at: number }) {
  const { client, display } = useScene();
  const { generator = 0 } = display;
  const idle = !client.model.get("_activity").task?.asked;
  const step = (index: number) =>
    client.send(index < live.found ? { op: "alternative", index } : { op: "find", generator });
  return (
    <span class="group alternatives">
      Alternative {at + 1} of {live.found}
      <Button class="quiet" enabled={idle && at > 0} onClick={() => step(at - 1)}>
        Previous
      </Button>
      <Button class="quiet" enabled={idle} onClick={() => step(at + 1)}>
        Next
      </Button>
    </span>
  );
}

export function Notices() {
  const { client, view } = useScene();
  const failure = view.live?.failure;
  const error = client.error || failure;
  return (
    <>
      {error && (
        <div class="notice error" role="alert">
          <b>Error:</b> {error}{" "}
          {failure && <Button onClick={() => client.send({ op: "retry" })}>Try again</Button>}
        </div>
      )}
      {view.warnings.map((warning) => (
        <div key={warning} class="notice" role="note">
          <b>Warning:</b> {warning}
        </div>
      ))}
    </>
  );
}

export function Printed() {
  const printed = useScene().client.model.get("_printed");
  if (!printed) return null;
  return (
    <pre class="printed" role="log" aria-label="Printed by on_rescore">
      {printed}
    </pre>
  );
}
