import { Button, Choice } from "../controls";
import type { Measure } from "../generated/views/corpus/payload";
import { Field } from "./fields";
import { MEASURES } from "./linking";
import type { ControlProps } from "./protocol";

const SWITCHES = [
  ["symmetric", "Symmetric", "Counts bad → good and good → bad as one line."],
  ["lemmatize", "Lemmas", "Counts the forms of a word, such as film and films, as one."],
  ["flipped_only", "Flipped only", "Counts only the texts whose label changed to the target."],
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
        <Field
          label="Minimum count"
          type="number"
          value={String(asked.min_count)}
          onInput={(text) => change({ min_count: Math.max(1, Math.ceil(Number(text)) || 1) })}
        />
      </div>
      {SWITCHES.filter(([name]) => applies[name]).map(([name, title, meaning]) => (
        <div key={name} class="group muted">
          <Button pressed={asked[name]} onClick={() => change({ [name]: !asked[name] })}>
            <span aria-hidden="true">{asked[name] ? "☑ " : "☐ "}</span>
            {title}
          </Button>
          {meaning}
        </div>
      ))}
      {view.agreements.map((sentence) => (
        <div key={sentence} class="muted">
          {sentence}
        </div>
      ))}
    </fieldset>
  );
}
