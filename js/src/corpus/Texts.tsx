import { classes, count, signed } from "../format";
import { nameOf } from "./linking";
import { Pager } from "./Pager";
import type { PartProps } from "./protocol";

interface Props extends PartProps {
  opened?: number;
  onOpen: (index: number) => void;
}

export function Texts({ view, change, opened, onOpen }: Props) {
  if (!view.selected) {
    return view.total ? <p class="muted">Choose a line to see the texts behind it.</p> : null;
  }
  return (
    <fieldset class="texts" aria-label="Texts">
      <p class="muted">
        {count(view.selected.count, "edit")} with <bdi>{nameOf(view.selected, view)}</bdi>
        {view.textTotal < view.selected.count && `, ${view.textTotal} of them in this file`}.
        {view.textTotal > 0 && " Choose one to open its text."}
      </p>
      {view.texts.map(
        ({ index, row, score, edited, parts: [before, old, replacement, after] }, i) => (
          <button
            key={i}
            type="button"
            class={classes({ excerpt: true, open: index === opened })}
            onClick={() => onOpen(index)}
          >
            <span>{signed(score, 2)}</span>
            <span dir="auto">
              {before}
              {!old && " "}
              <span
                class={classes({ change: true, against: score < 0 })}
                style={{ "--weight": Math.min(1, Math.abs(score)) }}
              >
                {old && <del>{old}</del>}
                {old && replacement && " "}
                {replacement && <ins>{replacement}</ins>}
              </span>
              {after}
            </span>
            <span class="muted">
              row {row}
              {edited && ", edited"}
            </span>
          </button>
        ),
      )}
      <Pager
        label="Pages of the texts"
        page={view.query.text_page}
        size={view.textPageSize}
        total={view.textTotal}
        onChange={(page) => change({ text_page: page })}
      />
    </fieldset>
  );
}
