import { type ComponentChildren, Fragment } from "preact";
import { Bar, Button, SortHeader } from "../controls";
import { signed, visible } from "../format";
import { type CorpusView, type Line, NO_WORD } from "../generated/views/corpus/payload";
import { Interval, scaleOf } from "./Interval";
import { type LinkedProps, linking, MEASURES, nameOf, soleLabels } from "./linking";
import { Pager } from "./Pager";
import type { PartProps } from "./protocol";

/** A column's key, its title, and what stands under each word where labels differ by line. */
type TextColumn = ["word_a" | "word_b" | "label" | "word", string, ((line: Line) => string)?];

function textColumns(view: CorpusView): TextColumn[] {
  const [a, b] = soleLabels(view) ?? [];
  if (view.query.by === "word") {
    const other = ({ label, label_a, label_b }: Line) =>
      label === label_a
        ? `${view.directed ? "to" : "against"} ${label_b}`
        : `${view.directed ? "from" : "against"} ${label_a}`;
    return [
      ["word", "Word"],
      ["label", "On the side of", a ? undefined : other],
    ];
  }
  const [first, second] = view.directed ? ["From", "To"] : ["One side", "The other"];
  return [
    ["word_a", a ?? first, a ? undefined : (line) => line.label_a],
    ["word_b", b ?? second, b ? undefined : (line) => line.label_b],
  ];
}

function NoLines({ view, change }: PartProps) {
  const clear = { search: "", min_count: 1, labels: null, metadata: null, meaning: null };
  return (
    <p class="group muted">
      {view.whyEmpty}
      {view.labelPairs.length > 0 && <Button onClick={() => change(clear)}>Clear filters</Button>}
    </p>
  );
}

/** `children` are the texts behind the chosen line. They open right under it. */
export function Lines(props: LinkedProps & { children: ComponentChildren }) {
  const { view, change, setHovered, children } = props;
  const { query, lines } = view;
  if (!view.total) return <NoLines view={view} change={change} />;
  const columns = textColumns(view);
  const shown = [...view.top, ...lines];
  const longestBar = Math.max(...shown.map((line) => Math.abs(line[query.measure]))) || 1;
  const scale = scaleOf(lines);
  const sortBy = (sort: string) => {
    const isMeasure = MEASURES.some(([measure]) => measure === sort);
    change({ sort, descending: sort === query.sort ? !query.descending : isMeasure });
  };

  return (
    <div class="ranking">
      {view.selected && !lines.some((line) => line.id === query.selected) && children}
      <div class="wide">
        <table class="lines" aria-label="g-CFI">
          <thead>
            <tr>
              {[...columns, ...MEASURES].map(([key, title]) => (
                <SortHeader
                  key={key}
                  title={
                    key === "mean" && lines.some((l) => l.interval) ? "Mean, 95% interval" : title
                  }
                  descending={key === query.sort ? query.descending : undefined}
                  onClick={() => sortBy(key)}
                />
              ))}
            </tr>
          </thead>
          <tbody>
            {lines.map((line) => (
              <Fragment key={line.id}>
                <tr {...linking(props, line)}>
                  {columns.map(([key, , under], i) => (
                    <td key={key} class="phrase">
                      {i ? (
                        <bdi>{visible(line[key] ?? "")}</bdi>
                      ) : (
                        <button
                          type="button"
                          class="plain"
                          aria-label={nameOf(line, view)}
                          aria-pressed={line.id === query.selected}
                          onFocus={() => setHovered(line.id)}
                          onBlur={() => setHovered(null)}
                        >
                          <bdi>{visible(line[key] ?? "")}</bdi>
                        </button>
                      )}
                      {under && <bdi class="muted">{under(line)}</bdi>}
                    </td>
                  ))}
                  {MEASURES.map(([measure]) => (
                    <td key={measure}>
                      <span class={measure}>
                        {measure === "count"
                          ? line.count.toLocaleString("en")
                          : signed(line[measure], measure === "sum" ? 2 : 3, view.largest[measure])}
                      </span>
                      {measure === "mean" ? (
                        <Interval line={line} scale={scale} largest={view.largest.mean} />
                      ) : (
                        measure === query.measure && <Bar share={line[measure] / longestBar} />
                      )}
                    </td>
                  ))}
                </tr>
                {line.id === query.selected && (
                  <tr class="behind">
                    <td colSpan={5}>{children}</td>
                  </tr>
                )}
              </Fragment>
            ))}
          </tbody>
        </table>
      </div>
      <div class="row muted">
        <span>
          {!view.selected && "Choose a line to see the texts behind it. "}
          {shown.some((line) => line.word_a === "" || line.word_b === "") && NO_WORD}
        </span>
        <Pager
          label="Pages of the table"
          page={query.page}
          size={view.pageSize}
          total={view.total}
          onChange={(page) => change({ page })}
        />
      </div>
    </div>
  );
}
