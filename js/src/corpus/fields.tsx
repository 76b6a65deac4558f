import { useEffect, useRef } from "preact/hooks";

interface FieldProps {
  label: string;
  type: "search" | "number";
  value: string;
  onInput: (value: string) => void;
}

/** The kernel's value lags behind the typing, so it is shown only while the user is elsewhere. */
export function Field({ label, type, value, onInput }: FieldProps) {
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

export function Picker({ label, options, index, onChange }: PickerProps) {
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
