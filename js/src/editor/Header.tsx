import { Choice } from "../controls";
import { fixed } from "../format";
import { useScene } from "./scene";

export function Header() {
  const { client, view, display, setDisplay, method } = useScene();
  const targets = view.live?.targets;
  return (
    <>
      <div class="row">
        <div class="verdict" aria-live="polite">
          <strong>
            <bdi>{view.source}</bdi> → <bdi>{view.predicted}</bdi>
          </strong>
          <span class={view.flipped ? "badge flipped" : "badge"}>
            {view.flipped ? "✓ Flipped" : "✗ Not flipped"}
          </span>
          <span class="muted">
            p(<bdi>{view.target}</bdi>) {fixed(view.pOriginal)} → {fixed(view.pCounterfactual)}
          </span>
        </div>
        <div class="group">
          {view.methods.length > 1 && (
            <Choice
              label="Shade by"
              options={view.methods.map((m) => [m.name, m.title])}
              value={method}
              onChange={(name) => setDisplay({ method: name })}
            />
          )}
          <Choice
            label="Layout"
            options={[
              [false, "Inline"],
              [true, "Side by side"],
            ]}
            value={display.sideBySide ?? false}
            onChange={(sideBySide) => setDisplay({ sideBySide })}
          />
        </div>
      </div>
      <div class="row">
        <div class="predictions muted">
          {view.classes.map((top, side) => (
            <div key={side}>
              <span class="side">{side ? "Counterfactual" : "Original"}</span>
              {top.map(([label, probability]) => (
                <span key={label} class="class">
                  <bdi>{label}</bdi> {fixed(probability)}{" "}
                </span>
              ))}
            </div>
          ))}
        </div>
        {targets && (
          <label class="muted">
            Target{" "}
            <select
              value={view.target}
              onChange={(event) => client.send({ op: "target", target: event.currentTarget.value })}
            >
              {targets.map((target) => (
                <option key={target} value={target}>
                  {target}
                </option>
              ))}
            </select>
          </label>
        )}
      </div>
    </>
  );
}
