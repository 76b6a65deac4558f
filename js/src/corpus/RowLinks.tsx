import { Button } from "../controls";
import type { RowLink } from "../generated/views/corpus/payload";

interface Props {
  label: string;
  rows: RowLink[];
  total?: number;
  onOpen: (index: number) => void;
}

export function RowLinks({ label, rows, total = rows.length, onOpen }: Props) {
  if (!rows.length) return null;
  return (
    <fieldset class="group muted" aria-label={label}>
      {label}
      {rows.map(([index, row], i) =>
        index === null ? (
          <bdi key={i} class="badge">
            {row}
          </bdi>
        ) : (
          <Button key={i} onClick={() => onOpen(index)}>
            <bdi>{row}</bdi>
          </Button>
        ),
      )}
      {total > rows.length && `and ${(total - rows.length).toLocaleString("en")} more`}
    </fieldset>
  );
}
