import { useState } from "preact/hooks";
import type { Client } from "../client";
import { Button } from "../controls";
import { Downloads } from "../Downloads";
import { classes } from "../format";
import type { AuditView, GroupView, TermView } from "../generated/views/audit/payload";
import { Findings, Trouble } from "../report/Findings";
import { sameKey, Texts } from "./Texts";

const MOST_SHOWN = 6;

const percent = (place: number) => `${100 * place}%`;

export function Audit({ client }: { client: Client }) {
  const view = client.model.get("_audit");
  const hasPlot = view.groups.length > 0;
  const hasEditor = client.model.get("_view").revision !== undefined;
  return (
    <div class={classes({ card: true, audit: true, rates: view.titles.length > 3 })}>
      <Findings client={client} findings={view.findings} cautions={view.cautions} />
      {client.model.get("_chosen").term === null && !hasEditor && <Trouble client={client} />}
      {view.dismissed > 0 && client.makesFiles && (
        <div>
          <Button onClick={() => client.send({ op: "audit_dismiss", text: null })}>
            Restore dismissed texts
          </Button>
        </div>
      )}
      {view.changed.texts.length > 0 && <Texts client={client} list={view.changed} term={null} />}
      {hasPlot && <Axis view={view} />}
      {view.groups.map((group) => (
        <Group key={group.name} client={client} group={group} />
      ))}
      {hasPlot && (
        <div class="muted">
          Choose a term to see its texts, and a text to open it. {view.legend} {view.marks}
        </div>
      )}
      <Downloads
        client={client}
        figure={["audit plot", { op: "audit_figure" }]}
        table={["effects", { op: "audit_table" }]}
      />
    </div>
  );
}

function Cells({ cells }: { cells: string[] }) {
  return (
    <>
      {cells.map((cell, i) => (
        <span key={i} class={`number cell-${i}`}>
          {cell}
        </span>
      ))}
    </>
  );
}

function Axis({ view }: { view: AuditView }) {
  return (
    <div class="muted">
      <div class="term">
        <span class="directions">
          {view.directions.map((words) => (
            <span key={words}>{words}</span>
          ))}
        </span>
      </div>
      <div class="term">
        <span class="ticks">
          {view.ticks.map(([place, label]) => (
            <span key={place} style={{ left: percent(place) }}>
              {label}
            </span>
          ))}
        </span>
        <Cells cells={view.titles} />
      </div>
    </div>
  );
}

function Group({ client, group }: { client: Client; group: GroupView }) {
  const [unfolded, setUnfolded] = useState(false);
  const { term: chosen, listed } = client.model.get("_chosen");
  const { titles } = client.model.get("_audit");
  const size = Math.min(MOST_SHOWN, group.telling);
  const isOpen = (term: TermView) => sameKey(term.key, chosen);
  const shown = group.terms.filter((term, i) => unfolded || i < size || isOpen(term));
  const choose = (term: TermView) =>
    client.send({ op: "audit_choose", term: isOpen(term) ? null : term.key, text: null });
  return (
    <fieldset class="terms" aria-label={group.name}>
      <div class="row">
        <span>
          <b>
            <bdi>{group.name}</bdi>
          </b>{" "}
          <span class="muted">{group.caption}</span>
        </span>
        {group.terms.length > size && (
          <Button class="unfold" onClick={() => setUnfolded(!unfolded)}>
            {unfolded ? "Show fewer" : `Show all ${group.terms.length}`}
          </Button>
        )}
      </div>
      {group.gap && <div class="gap">{group.gap}</div>}
      {shown.map((term) => (
        <div key={term.term}>
          <button
            type="button"
            class={classes({ line: true, term: true, clear: term.clear, against: term.against })}
            aria-expanded={isOpen(term)}
            aria-label={term.term}
            title={term.cells.map((cell, i) => `${titles[i]}: ${cell}`).join("\n")}
            onClick={() => choose(term)}
          >
            <span class="term-name">
              <bdi>{term.term}</bdi>
            </span>
            <Track term={term} />
            <Cells cells={term.cells} />
          </button>
          {isOpen(term) && listed && <Texts client={client} list={listed} term={chosen} />}
        </div>
      ))}
    </fieldset>
  );
}

function Track({ term: { span, at } }: { term: TermView }) {
  return (
    <span class="track">
      {span && (
        <span class="span" style={{ left: percent(span[0]), right: percent(1 - span[1]) }} />
      )}
      <span class="dot" style={{ left: percent(at) }} />
    </span>
  );
}
