import type { Client } from "../client";
import { classes } from "../format";
import type { RowView, Side, SideBySide } from "../generated/views/comparison/payload";

interface Props {
  client: Client;
  /** The g-CFI line under which it is listed, if any. */
  line: number | null;
  row: RowView;
}

export function Row({ client, line, row }: Props) {
  const drilled = client.model.get("_drilled");
  const opened = (drilled.line?.id ?? null) === line && drilled.row?.id === row.id && drilled.row;
  const toggle = () => client.send({ op: "comparison_drill", line, row: opened ? null : row.id });
  return (
    <div>
      <button type="button" class="line cells text" aria-expanded={!!opened} onClick={toggle}>
        <span>
          <bdi>{row.text}</bdi>
          <span class="muted beneath">
            Row <bdi>{row.row}</bdi>
            {row.moved && ` · ${row.moved}`}
          </span>
        </span>
        {row.predictions.map((prediction, i) => (
          <span key={i} class="prediction">
            {prediction}
          </span>
        ))}
      </button>
      {opened && <Explanations opened={opened} />}
    </div>
  );
}

function Explanations({ opened: { note, sides, caption, edits } }: { opened: SideBySide }) {
  return (
    <fieldset class="unfolded" aria-label="Side by side">
      {note && <div class="notice">{note}</div>}
      <div class="sides">
        {sides.map((side) => (
          <Explanation key={side.name} side={side} />
        ))}
      </div>
      {edits.length > 0 && (
        <table aria-label="Edits">
          <thead>
            <tr>
              <th scope="col">{caption}</th>
              {[...sides.map((side) => side.name), "Difference"].map((title, i) => (
                <th key={i} scope="col" class="number">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {edits.map(([name, scores], i) => (
              <tr key={i}>
                <th scope="row">{name}</th>
                {scores.map((score, column) => (
                  <td key={column} class="number">
                    {score}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </fieldset>
  );
}

function Explanation({ side }: { side: Side }) {
  return (
    <div>
      <b>
        <bdi>{side.name}</bdi>
      </b>
      : {side.prediction} <span class="muted">{side.facts.join(" · ")}</span>
      <p dir="auto">
        {side.text.map(([kept, old, replacement, score, share]) => [
          kept,
          score && (
            <mark class={classes({ against: share < 0 })} style={{ "--weight": Math.abs(share) }}>
              {old && <del>{old}</del>}
              {old && replacement && " "}
              {replacement && <ins>{replacement}</ins>} <small dir="ltr">{score}</small>
            </mark>
          ),
        ])}
      </p>
    </div>
  );
}
