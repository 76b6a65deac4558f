import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { Button, Choice } from "../controls";
import { Downloads } from "../Downloads";
import { fixed } from "../format";
import type { Live } from "../generated/views/explanation/payload";
import type { Output, Unit } from "../generated/widgets/editor/requests";
import { VerdictButtons } from "./Answer";
import { StepsChart, TopEditsChart } from "./Charts";
import { useScene } from "./scene";

const OUTPUTS: [Output["output"], string][] = [
  ["probability", "Probability"],
  ["logit", "Logit"],
  ["margin", "Margin"],
];

/** All that the first look does without. `order` is that of the table's rows. */
export function More({ order }: { order: number[] }) {
  const { client, view, display, setDisplay, method } = useScene();
  return (
    <fieldset class="panel" aria-label="More">
      <div class="settings">
        {view.classes.map((top, side) => (
          <Setting key={side} title={side ? "Counterfactual" : "Original"}>
            {top.map(([label, probability]) => (
              <span key={label} class="class muted">
                <bdi>{label}</bdi> {fixed(probability)}
              </span>
            ))}
          </Setting>
        ))}
        <Setting title="Layout">
          <Choice
            label="Layout"
            options={[
              [false, "Inline"],
              [true, "Side by side"],
            ]}
            value={display.sideBySide ?? false}
            onChange={(sideBySide) => setDisplay({ sideBySide })}
          />
        </Setting>
        {view.methods.length > 1 && (
          <Setting title="Shade by">
            <Choice
              label="Shade by"
              options={view.methods.filter((m) => !m.standIn).map((m) => [m.name, m.title])}
              value={method}
              onChange={(name) => setDisplay({ method: name })}
            />
          </Setting>
        )}
        {view.live && <LiveSettings live={view.live} />}
        <Downloads
          client={client}
          enabled={!view.stale && !client.editing}
          figure={["diff", { op: "diff", method }]}
          table={["ranking", { op: "ranking", order }]}
        />
      </div>
      <div class="charts">
        <TopEditsChart />
        <StepsChart />
      </div>
    </fieldset>
  );
}

function Setting({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="setting">
      <span class="muted">{title}</span>
      <div class="group">{children}</div>
    </div>
  );
}

function LiveSettings({ live }: { live: Live }) {
  const { client, view } = useScene();
  useEffect(() => {
    client.send({ op: "curves", wanted: true });
    return () => void client.send({ op: "curves", wanted: false });
  }, []);
  const idle = !client.model.get("_activity").task?.asked;
  // Between two labels, the margin is the logit.
  const offersMargin = live.targets.length > 2 || view.output === "margin";
  // Shapley is offered under the table.
  const methods = live.methods.filter(([name]) => name !== "shapley");
  return (
    <>
      <Setting title="An edit is a">
        <Choice
          label="Unit"
          options={[
            ["word", "Word"],
            ["phrase", "Phrase"],
            ["sentence", "Sentence"],
          ]}
          value={live.unit as Unit["unit"]}
          onChange={(unit: Unit["unit"]) => client.send({ op: "unit", unit })}
        />
      </Setting>
      <Setting title="Target">
        <select
          aria-label="Target"
          value={view.target}
          onChange={(event) => client.send({ op: "target", target: event.currentTarget.value })}
        >
          {live.targets.map((target) => (
            <option key={target} value={target}>
              {target}
            </option>
          ))}
        </select>
        <Choice
          label="Output"
          options={OUTPUTS.filter(([name]) => name !== "margin" || offersMargin)}
          value={view.output}
          onChange={(output: Output["output"]) => client.send({ op: "output", output })}
        />
      </Setting>
      {methods.length > 0 && view.edits.length > 0 && (
        <Setting title="Also score by">
          <fieldset class="group" aria-label="More methods">
            {methods.map(([method, title]) => (
              <Button key={method} onClick={() => client.send({ op: "method", method })}>
                + {title}
              </Button>
            ))}
          </fieldset>
        </Setting>
      )}
      {!view.meaning && !live.hasJudge && (
        <Setting title="Your verdict">
          <VerdictButtons />
        </Setting>
      )}
      <Setting title="Edits">
        <Button
          enabled={idle && view.edits.filter((edit) => edit.on).length > 1}
          onClick={() => client.send({ op: "sparsify" })}
        >
          Keep only what is needed
        </Button>
        <Button enabled={live.canReset} onClick={() => client.send({ op: "reset" })}>
          Reset
        </Button>
      </Setting>
    </>
  );
}
