import { classes, count, signed } from "../format";
import { Change } from "./Change";
import { nameOf } from "./linking";
import { Pager } from "./Pager";
import type { PartProps } from "./protocol";

const MEANINGS = { changed: "meaning changed", same: "same meaning", unknown: "" };

interface Props extends PartProps {
  opened?: number;
  drafts: Set<number | null>;
  onOpen: (index: number) => void;
}

export function Texts({ view, change, opened, drafts, onOpen }: Props) {
  if (!view.selected) {
    return view.total ? <p class="muted">Choose a line to see the texts behind it.</p> : null;
  }
  return (
    <fieldset class="texts" aria-label="Texts">
      <p class="muted">
        <bdi>{nameOf(view.selected, view)}</bdi>: {count(view.selected.count, "edit")}
        {view.textTotal < view.selected.count && `, ${view.textTotal} of them in this file`}.
        {view.textTotal > 0 && " Choose one to open its text."}
      </p>
      {view.texts.map(
        ({ index, row, score, edited, meaning, parts: [before, old, replacement, after] }, i) => (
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
              <Change old={old} replacement={replacement} score={score} />
              {after}
            </span>
            <span class="muted">
              {[`row ${row}`, edited && "edited", drafts.has(index) && "draft", MEANINGS[meaning]]
                .filter(Boolean)
                .join(", ")}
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
