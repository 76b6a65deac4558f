import { WAITING } from "../client";
import { Button } from "../controls";
import { count } from "../format";
import { useScene } from "./scene";

const GUARANTEES = {
  minimum: "No smaller set of these changes flips the label.",
  irreducible: "No single change can be dropped, though a smaller set may exist.",
  budget: "",
};

export function Status() {
  const { client, view, stale } = useScene();
  const task = view.live && client.model.get("_activity").task;
  let text = view.live ? "Click any word to change it." : "Read-only: no model is attached.";
  if (view.guarantee) text = GUARANTEES[view.guarantee];
  if (stale) text = `Scores are stale.${view.live && !view.live.failure ? " Scoring…" : ""}`;
  if (task) text = `${task.stage || "Starting"}…`;
  if (client.waiting) text = `${stale ? "Scores are stale. " : ""}${WAITING}`;
  return (
    <div class="group muted">
      <span role="status">{text}</span>
      {task && (
        <>
          <span>{count(task.passes, "pass", "passes")}</span>
          <Button onClick={() => client.send({ op: "cancel" })}>Cancel</Button>
        </>
      )}
    </div>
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
