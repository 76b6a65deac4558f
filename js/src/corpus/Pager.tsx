import { Button } from "../controls";

interface Props {
  label: string;
  page: number;
  size: number;
  total: number;
  onChange: (page: number) => void;
}

export function Pager({ label, page, size, total, onChange }: Props) {
  if (total <= size) return null;
  const last = Math.min(total, (page + 1) * size);
  return (
    <fieldset class="group muted pager" aria-label={label}>
      {page * size + 1}–{last} of {total.toLocaleString("en")}
      <Button enabled={page > 0} onClick={() => onChange(page - 1)}>
        Back
      </Button>
      <Button enabled={last < total} onClick={() => onChange(page + 1)}>
        Forward
      </Button>
    </fieldset>
  );
}
