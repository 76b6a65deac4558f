import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Client } from "../client";
import { Bar, Button } from "../controls";
import { Downloads } from "../Downloads";
import { type LineView, type Listing, PAGE_SIZE } from "../generated/views/comparison/payload";
import { Findings, Trouble } from "../report/Findings";
import { Row } from "./Row";

export function Comparison({ client }: { client: Client }) {
  const view = client.model.get("_comparison");
  const { names } = view;
  return (
    <div class="card comparison" style={{ "--corpora": names.length }}>
      <div class="overview">
        <Findings client={client} findings={view.findings} cautions={view.cautions} />
        <table aria-label="Summary">
          <thead>
            <tr>
              <td />
              {names.map((name) => (
                <th key={name} scope="col" class="number">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {view.summary.map(([title, values]) => (
              <tr key={title}>
                <th scope="row">{title}</th>
                {values.map((value, i) => (
                  <td key={i} class="number">
                    {value}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Trouble client={client} />
      <Paged
        heading={view.rowsHeading}
        titles={["Choose a text to see its explanations side by side", ...names]}
        items={view.rows}
        draw={(row) => <Row key={row.id} client={client} line={null} row={row} />}
      >
        <Downloads
          client={client}
          table={["changed texts", { op: "comparison_table", table: "changed" }]}
        />
      </Paged>
      <Paged
        heading={view.linesHeading}
        titles={["Choose a line to see its texts", ...names, "Difference"]}
        items={view.lines}
        draw={(line) => <Line key={line.id} client={client} line={line} />}
      >
        <Downloads
          client={client}
          figure={["differences", { op: "comparison_figure" }]}
          table={["g-CFI", { op: "comparison_table", table: "global_cfi" }]}
        />
      </Paged>
    </div>
  );
}

interface PagedProps<Item> {
  heading: Listing;
  titles: string[];
  items: Item[];
  draw(item: Item): ComponentChildren;
  children: ComponentChildren;
}

function Paged<Item>({ heading, titles, items, draw, children }: PagedProps<Item>) {
  const [start, setStart] = useState(0);
  if (!items.length) return null;
  const end = Math.min(items.length, start + PAGE_SIZE);
  return (
    <fieldset class="listing" aria-label={heading.title}>
      <div>
        <b>{heading.title}</b> <span class="muted">{heading.caption}</span>
      </div>
      <div class="cells titles muted">
        {titles.map((title, i) => (
          <span key={i}>{title}</span>
        ))}
      </div>
      {items.slice(start, end).map(draw)}
      <div class="row">
        <div class="group muted">
          {items.length > PAGE_SIZE && (
            <>
              <Button enabled={start > 0} onClick={() => setStart(start - PAGE_SIZE)}>
                Back
              </Button>
              <Button enabled={end < items.length} onClick={() => setStart(end)}>
                Forward
              </Button>
              {start + 1}–{end} of {items.length}
            </>
          )}
        </div>
        {children}
      </div>
    </fieldset>
  );
}

function Line({ client, line }: { client: Client; line: LineView }) {
  const texts = client.model.get("_drilled").line;
  const isOpen = texts?.id === line.id;
  const toggle = () =>
    client.send({ op: "comparison_drill", line: isOpen ? null : line.id, row: null });
  return (
    <div>
      <button type="button" class="line cells" aria-expanded={isOpen} onClick={toggle}>
        <span>
          <b>{line.name}</b> <span class="muted">{line.labels}</span>
        </span>
        {line.cells.map(({ value, share, note }, i) => (
          <span key={i}>
            <span class="value">{value}</span>
            <Bar share={share} />
            {note && <span class="muted beneath">{note}</span>}
          </span>
        ))}
        <b class="value">{line.difference}</b>
      </button>
      {isOpen && (
        <fieldset class="unfolded" aria-label="Texts">
          <div class="muted">{texts.caption}</div>
          {texts.rows.map((row) => (
            <Row key={row.id} client={client} line={line.id} row={row} />
          ))}
        </fieldset>
      )}
    </div>
  );
}
