import { Bar, SortHeader } from "../controls";
import { signed, visible } from "../format";
import type { CorpusView, Measure } from "../generated/views/corpus/payload";
import { type LinkedProps, linking, nameOf, soleLabels } from "./linking";
import { Pager } from "./Pager";

type TextColumn = "label_a" | "label_b" | "word_a" | "word_b" | "label" | "word";

const MEASURES: [Measure, string][] = [
  ["sum", "Sum"],
  ["mean", "Mean"],
  ["count", "Count"],
];

function textColumns(view: CorpusView): [TextColumn, string][] {
  const [a, b] = soleLabels(view) ?? [];
  const [first, second] = view.directed ? ["From", "To"] : ["Label A", "Label B"];
  if (view.query.by === "word") {
    const word: [TextColumn, string][] = [
      ["word", "Word"],
      ["label", "On the side of"],
    ];
    return a ? word : [...word, ["label_a", first], ["label_b", second]];
  }
  if (a && b)
    return [
      ["word_a", a],
      ["word_b", b],
    ];
  return [
    ["label_a", first],
    ["word_a", "Word A"],
    ["label_b", second],
    ["word_b", "Word B"],
  ];
}

export function Lines(props: LinkedProps) {
  const { view, change } = props;
  const { query } = view;
  if (!view.total) {
    const isEmpty = query.flipped_only && !view.summary.flipped;
    return (
      <p class="muted">{isEmpty ? "No explanation flipped its label." : "Nothing matches."}</p>
    );
  }
  const columns = textColumns(view);
  const opener = query.by === "word" ? "word" : "word_a";
  const sizes = [...view.top, ...view.lines].map((line) => Math.abs(line[query.measure]));
  const largest = Math.max(...sizes) || 1;
  const sortBy = (sort: string) => {
    const isMeasure = MEASURES.some(([measure]) => measure === sort);
    change({ sort, descending: sort === query.sort ? !query.descending : isMeasure });
  };

  return (
    <>
      <div class="wide">
        <table aria-label="g-CFI">
          <thead>
            <tr>
              {[...columns, ...MEASURES].map(([key, title]) => (
                <SortHeader
                  key={key}
                  title={title}
                  descending={key === query.sort ? query.descending : undefined}
                  onClick={() => sortBy(key)}
                />
              ))}
            </tr>
          </thead>
          <tbody>
            {view.lines.map((line) => (
              <tr key={line.id} {...linking(props, line)}>
                {columns.map(([key]) => (
                  <td key={key} class="phrase">
                    {key === opener ? (
                      <button
                        type="button"
                        class="plain"
                        aria-label={nameOf(line, view)}
                        aria-pressed={line.id === query.selected}
                      >
                        <bdi>{visible(line[key] ?? "")}</bdi>
                      </button>
                    ) : (
                      <bdi>{visible(line[key] ?? "")}</bdi>
                    )}
                  </td>
                ))}
                {MEASURES.map(([measure]) => (
                  <td key={measure}>
                    {measure === "count" ? line.count : signed(line[measure], 2)}
                    {measure === query.measure && <Bar share={line[measure] / largest} />}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Pager
        label="Pages of the table"
        page={query.page}
        size={view.pageSize}
        total={view.total}
        onChange={(page) => change({ page })}
      />
    </>
  );
}
