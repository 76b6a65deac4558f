import type { ComponentChildren } from "preact";

interface ButtonProps {
  onClick: () => unknown;
  enabled?: boolean;
  pressed?: boolean;
  class?: string;
  children: ComponentChildren;
}

/** It is never truly disabled, since that would drop the keyboard's focus. */
export function Button({ onClick, enabled = true, pressed, children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      class={rest.class}
      aria-disabled={!enabled || undefined}
      aria-pressed={pressed}
      onClick={() => enabled && onClick()}
    >
      {children}
    </button>
  );
}

interface ChoiceProps<T> {
  label: string;
  options: [value: T, title: string][];
  value: T;
  onChange: (value: T) => void;
}

export function Choice<T>({ label, options, value, onChange }: ChoiceProps<T>) {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([option, title]) => (
        <Button key={title} pressed={option === value} onClick={() => onChange(option)}>
          {title}
        </Button>
      ))}
    </fieldset>
  );
}

interface SortHeaderProps {
  title: string;
  /** Undefined while the table is sorted by another column. */
  descending?: boolean;
  onClick: () => void;
  hint?: string;
  class?: string;
  children?: ComponentChildren;
}

export function SortHeader({
  title,
  descending,
  onClick,
  hint,
  children,
  ...rest
}: SortHeaderProps) {
  const order = descending ? "descending" : "ascending";
  return (
    <th scope="col" class={rest.class} aria-sort={descending === undefined ? "none" : order}>
      <button type="button" class="sorter" title={hint} onClick={onClick}>
        {title}
      </button>
      {children}
    </th>
  );
}

/** `share` is signed, and 1 for the largest score. */
export function Bar({ share }: { share: number }) {
  return <span class={share < 0 ? "bar against" : "bar"} style={{ "--weight": Math.abs(share) }} />;
}

export function onEscape(action: () => void) {
  return (event: KeyboardEvent) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.stopPropagation();
    action();
  };
}

/** Scrolls a box to one of its parts, and leaves the notebook where it is. */
export function reveal(box: HTMLElement | null, selector: string): void {
  const part = box?.querySelector(selector)?.getBoundingClientRect();
  if (!box || !part) return;
  const frame = box.getBoundingClientRect();
  if (part.top < frame.top + part.height || part.bottom > frame.bottom) {
    box.scrollTop += part.top - frame.top - frame.height / 2;
  }
}
