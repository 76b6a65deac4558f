import { useEffect, useRef } from "preact/hooks";
import { Button, Choice } from "../controls";
import type { Measure } from "../generated/views/corpus/payload";
import type { PartProps } from "./protocol";

const SWITCHES = [
  ["symmetric", "Symmetric"],
  ["lemmatize", "Lemmas"],
  ["flipped_only", "Flipped only"],
] as const;

interface FieldProps {
  label: string;
  type: "search" | "number";
  value: string;
  onInput: (value: string) => void;
}

/** The kernel's value lags behind the typing, so it is shown only while the user is elsewhere. */
function Field({ label, type, value, onInput }: FieldProps) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (input.current && !input.current.matches(":focus")) input.current.value = value;
  }, [value]);
  return (
    <label class="muted">
      {label}{" "}
      <input
        ref={input}
        {...{ type: type as "text" }}
        min={1}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
    </label>
  );
}

interface PickerProps {
  label: string;
  options: string[];
  /** -1 for all. */
  index: number;
  onChange: (index: number) => void;
}

function Picker({ label, options, index, onChange }: PickerProps) {
  return (
    <label class="muted">
      <bdi>{label}</bdi>{" "}
      <select value={index} onChange={(event) => onChange(Number(event.currentTarget.value))}>
        {["all", ...options].map((option, i) => (
          <option key={i} value={i - 1}>
            {option}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Filters({ view, change }: PartProps) {
  const { query, labelPairs } = view;
  const filterBy = (name: string, value: string | undefined) => {
    const { [name]: _, ...others } = query.metadata ?? {};
    change({ metadata: value === undefined ? others : { ...others, [name]: value } });
  };
  return (
    <>
      <div class="group">
        {view.methods.length > 1 && (
          <Choice
            label="Method"
            options={view.methods}
            value={query.method}
            onChange={(method) => change({ method })}
          />
        )}
        <Choice<Measure>
          label="Measure"
          options={[
            ["sum", "Sum"],
            ["mean", "Mean"],
            ["count", "Count"],
          ]}
          value={query.measure}
          onChange={(measure) => change({ measure })}
        />
        <Choice<"pair" | "word">
          label="Grouping"
          options={[
            ["pair", "By pair"],
            ["word", "By word"],
          ]}
          value={query.by}
          onChange={(by) => change({ by })}
        />
        {SWITCHES.map(([name, title]) => (
          <Button key={name} pressed={query[name]} onClick={() => change({ [name]: !query[name] })}>
            <span aria-hidden="true">{query[name] ? "☑ " : "☐ "}</span>
            {title}
          </Button>
        ))}
      </div>
      <div class="group filters">
        <Field
          label="Search words"
          type="search"
          value={query.search}
          onInput={(search) => change({ search })}
        />
        <Field
          label="Minimum count"
          type="number"
          value={String(query.min_count)}
          onInput={(text) => change({ min_count: Math.max(1, Math.ceil(Number(text)) || 1) })}
        />
        {(labelPairs.length > 1 || query.labels) && (
          <Picker
            label="Label pair"
            options={labelPairs.map((pair) => pair.join(view.directed ? " → " : " ↔ "))}
            index={labelPairs.findIndex((pair) => String(pair) === String(query.labels))}
            onChange={(index) => change({ labels: labelPairs[index] ?? null })}
          />
        )}
        {Object.entries(view.filters).map(([name, values]) => (
          <Picker
            key={name}
            label={name}
            options={values}
            index={query.metadata?.[name] === undefined ? -1 : values.indexOf(query.metadata[name])}
            onChange={(index) => filterBy(name, values[index])}
          />
        ))}
      </div>
    </>
  );
}
