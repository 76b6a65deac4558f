import { useState } from "preact/hooks";
import { Choice } from "../controls";
import type { By, Meaning } from "../generated/views/corpus/payload";
import { Field, Picker } from "./fields";
import { Options } from "./Options";
import type { ControlProps } from "./protocol";

const GROUPINGS: By[] = ["theme", "pair", "word"];
const MEANINGS: [Meaning, string][] = [
  ["changed", "Meaning changed"],
  ["same", "Same meaning"],
  ["unknown", "Not judged"],
];

export function Filters(props: ControlProps) {
  const { view, asked, change } = props;
  const { labelPairs } = view;
  const [hasOptions, showOptions] = useState(!labelPairs.length);
  const filterBy = (name: string, value: string | undefined) => {
    const { [name]: _, ...others } = asked.metadata ?? {};
    change({ metadata: value === undefined ? others : { ...others, [name]: value } });
  };
  const groupings = GROUPINGS.filter((by) => by !== "theme" || view.hasThemes);
  return (
    <>
      <div class="group filters">
        <Choice<By>
          label="Grouping"
          options={groupings.map((by) => [by, `By ${by}`])}
          value={asked.by}
          onChange={(by) => change({ by })}
        />
        {view.methods.length > 1 && (
          <Choice
            label="Method"
            options={view.methods}
            value={asked.method}
            onChange={(method) => change({ method })}
          />
        )}
        <Field
          label="Search words"
          type="search"
          value={asked.search}
          onInput={(search) => change({ search })}
        />
        {labelPairs.length > 1 && (
          <Picker
            label="Label pair"
            options={labelPairs.map((pair) => pair.join(view.directed ? " → " : " ↔ "))}
            index={labelPairs.findIndex(
              ([a, b]) => a === asked.labels?.[0] && b === asked.labels?.[1],
            )}
            onChange={(index) => change({ labels: labelPairs[index] ?? null })}
          />
        )}
        {Object.entries(view.filters).map(([name, values]) => (
          <Picker
            key={name}
            label={name}
            options={values}
            index={asked.metadata?.[name] === undefined ? -1 : values.indexOf(asked.metadata[name])}
            onChange={(index) => filterBy(name, values[index])}
          />
        ))}
        <button type="button" aria-expanded={hasOptions} onClick={() => showOptions(!hasOptions)}>
          Options
        </button>
      </div>
      {hasOptions && <Options {...props} />}
      <Meanings {...props} />
    </>
  );
}

/** Splits g-CFI into what the model rightly relies on, and what fools it. */
function Meanings({ view, asked, change }: ControlProps) {
  const { meanings } = view.tally;
  const counts = Object.values(meanings);
  if (!counts.length) return null;
  const titled = (title: string, n: number) => `${title} (${n.toLocaleString("en")})`;
  const offered = MEANINGS.filter(([m]) => m !== "unknown" || meanings[m] || asked.meaning === m);
  return (
    <Choice<Meaning | null>
      label="Meaning"
      options={[
        [
          null,
          titled(
            "All texts",
            counts.reduce((sum, n) => sum + n),
          ),
        ],
        ...offered.map(([m, title]): [Meaning, string] => [m, titled(title, meanings[m])]),
      ]}
      value={asked.meaning}
      onChange={(meaning) => change({ meaning })}
    />
  );
}
