import { Button, Choice } from "../controls";
import { count, fixed } from "../format";
import type { CorpusView, Measure } from "../generated/views/corpus/payload";
import { Field } from "./fields";
import { MEASURES } from "./linking";
import type { ControlProps } from "./protocol";

const SWITCHES = [
  ["symmetric", "Symmetric"],
  ["lemmatize", "Lemmas"],
  ["flipped_only", "Flipped only"],
] as const;

export function Options({ view, asked, change }: ControlProps) {
  const applies = {
    symmetric: !view.audit,
    lemmatize: asked.by !== "theme",
    flipped_only: true,
  };
  return (
    <fieldset class="options" aria-label="Options">
      <div class="group">
        <Choice<Measure>
          label="Measure"
          options={MEASURES}
          value={asked.measure}
          onChange={(measure) => change({ measure })}
        />
        {SWITCHES.filter(([name]) => applies[name]).map(([name, title]) => (
          <Button key={name} pressed={asked[name]} onClick={() => change({ [name]: !asked[name] })}>
            <span aria-hidden="true">{asked[name] ? "☑ " : "☐ "}</span>
            {title}
          </Button>
        ))}
        <Field
          label="Minimum count"
          type="number"
          value={String(asked.min_count)}
          onInput={(text) => change({ min_count: Math.max(1, Math.ceil(Number(text)) || 1) })}
        />
      </div>
      <Agreements view={view} />
    </fieldset>
  );
}

function Agreements({ view }: { view: CorpusView }) {
  const titles = new Map(view.methods);
  const shown = (value: number | null) => (value === null ? "undefined" : fixed(value, 2));
  return (
    <>
      {view.agreements.map(({ method, pooled, averaged }) => (
        <div key={method} class="muted">
          In the whole corpus, {view.methods[0]?.[1]} and {titles.get(method)}: Spearman{" "}
          {shown(pooled[0])}, Kendall {shown(pooled[1])} over {count(pooled[2], "edit")};{" "}
          {shown(averaged[0])} and {shown(averaged[1])} averaged over {count(averaged[2], "text")}.
        </div>
      ))}
    </>
  );
}
