import { classes, signed, visible } from "../format";
import { bandWidths, stacked } from "./flowLayout";
import { type LinkedProps, linking, nameOf } from "./linking";

const SPAN = 100;

/**
 * The paper's figure: one class's words on each side, joined by bands as wide as their g-CFI.
 * The words are HTML, so that the browser makes room for them in whatever font it has.
 */
export function Flow(props: LinkedProps) {
  const { view, hovered } = props;
  const { top, query } = view;
  const widths = bandWidths(top.map((line) => line[query.measure]));
  const sideOf = (side: "a" | "b") =>
    stacked(
      top.map((line) => line[`label_${side}`]),
      top.map((line) => visible(line[`word_${side}`] ?? "")),
      widths,
    );
  const [left, right] = [sideOf("a"), sideOf("b")];
  const height = Math.max(left.bottom, right.bottom) + 3;
  const isLit = (i: number) => top[i]?.id === hovered || top[i]?.id === query.selected;

  const column = ({ words }: typeof left, side: number) => (
    <div class={side ? "names right" : "names left"} aria-hidden="true">
      {words.map(({ name, middle, thickness, bands }, i) => (
        <div
          key={i}
          class={bands.length ? "word" : "word heading"}
          title={name}
          style={{
            "--step": `${middle - (words[i - 1]?.middle ?? -8)}px`,
            "--thickness": `${thickness}px`,
          }}
        >
          {bands.length ? (
            <bdi class={classes({ name: true, lit: bands.some(isLit) })}>
              {name.split(/(?<=\S\S)(?= )/).map((part, n) => (
                <span key={n}>
                  <span>{part}</span>
                </span>
              ))}
            </bdi>
          ) : (
            <bdi>{name}</bdi>
          )}
        </div>
      ))}
    </div>
  );

  return (
    <figure class="flow" aria-label="Flow plot">
      {column(left, 0)}
      <svg
        viewBox={`0 0 ${SPAN} ${height}`}
        height={height}
        preserveAspectRatio="none"
        role="img"
        aria-label={`The top ${top.length} ${query.by}s by ${query.measure}. The table lists them too.`}
      >
        {/* A listener for the focus would make a band a Tab stop. The table has the keyboard. */}
        {top.map((line, i) => {
          const [from, to] = [left.centres[i], right.centres[i]];
          const d = `M0,${from}C${SPAN / 2},${from} ${SPAN / 2},${to} ${SPAN},${to}`;
          return (
            <g key={line.id} {...linking(props, line)}>
              <title>{`${nameOf(line, view)}: sum ${signed(line.sum, 2, view.largest.sum)}, count ${line.count}`}</title>
              <path class="reach" d={d} />
              <path class="band" d={d} stroke-width={widths[i]} />
            </g>
          );
        })}
      </svg>
      {column(right, 1)}
    </figure>
  );
}
