import { useEffect, useRef } from "preact/hooks";
import { classes, count, signed } from "../format";
import { Change } from "./Change";
import { nameOf } from "./linking";
import { Pager } from "./Pager";
import type { PartProps } from "./protocol";

const MEANINGS = { changed: "meaning changed", same: "same meaning", unknown: "" };

interface Props extends PartProps {
  opened?: number;
  drafts: Set<number | null>;
  /** The line that was just clicked. Only a click scrolls, and no reload or search. */
  clicked: { current: number | null };
  onOpen: (index: number) => void;
}

export function Texts({ view, change, opened, drafts, clicked, onOpen }: Props) {
  const { selected, searched, textTotal } = view;
  const panel = useRef<HTMLFieldSetElement>(null);
  useEffect(() => {
    if (clicked.current !== selected?.id) return;
    clicked.current = null;
    panel.current?.scrollIntoView({ block: "nearest" });
  }, [selected?.id]);
  if (!selected) return null;
  const part = searched
    ? `. Listed: ${textTotal} with “${searched}”`
    : `, ${textTotal} of them in this file`;
  return (
    <fieldset ref={panel} class="texts" aria-label="Texts">
      <p class="muted">
        <bdi>{nameOf(selected, view)}</bdi>: {count(selected.count, "edit")}
        {textTotal < selected.count && part}.{textTotal > 0 && " Choose one to open its text."}
      </p>
      {view.texts.map(
        ({ index, row, score, before, original: old, replacement, after, ...text }, i) => (
          <button
            key={i}
            type="button"
            class={classes({ excerpt: true, open: index === opened })}
            onClick={() => onOpen(index)}
          >
            <span>{signed(score, 3, view.largest.mean)}</span>
            <span dir="auto">
              {before}
              {!old && " "}
              <Change
                old={old}
                replacement={replacement}
                score={text.isReversed ? -score : score}
              />
              {after}
            </span>
            <span class="muted">
              {[
                `row ${row}`,
                text.isReversed && "sign turned",
                text.edited && "edited",
                drafts.has(index) && "draft",
                MEANINGS[text.meaning],
              ]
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
