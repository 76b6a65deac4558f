import { useState } from "preact/hooks";
import type { Client } from "../client";
import { Button } from "../controls";
import { Downloads } from "../Downloads";
import { classes } from "../format";
import type { AuditView, GroupView, TermView } from "../generated/views/audit/payload";
import { Findings, Trouble } from "../report/Findings";
import { Texts } from "./Texts";

const FEWEST_SHOWN = 5;
const MOST_SHOWN = 12;

const percent = (place: number) => `${100 * place}%`;

export function Audit({ client }: { client: Client }) {
  const view = client.model.get("_audit");
  const hasPlot = view.groups.length > 0;
  return (
    <div class="card audit">
      <Findings client={client} findings={view.findings} cautions={view.cautions} />
      {!client.model.get("_chosen").term && <Trouble client={client} />}
      {hasPlot && <Axis view={view} />}
      {view.groups.map((group) => (
        <Group key={group.name} client={client} group={group} />
      ))}
      {hasPlot && <div class="muted">Choose a term to see its texts. {view.legend}</div>}
      <Downloads
        client={client}
        figure={["audit plot", { op: "audit_figure" }]}
        table={["effects", { op: "audit_table" }]}
      />
    </div>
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
        <span class="number">Effect,</span>
      </div>
      <div class="term">
        <span class="ticks">
          {view.ticks.map(([place, label]) => (
            <span key={place} style={{ left: percent(place) }}>
              {label}
            </span>
          ))}
        </span>
        <span class="number">points</span>
        <span class="number interval">95% interval</span>
        <span class="number turns">Gained</span>
        <span class="number turns">Lost</span>
      </div>
    </div>
  );
}

function Group({ client, group }: { client: Client; group: GroupView }) {
  const [unfolded, setUnfolded] = useState(false);
  const chosen = client.model.get("_chosen");
  const clear = group.terms.filter((term) => term.clear).length;
  const size = Math.min(MOST_SHOWN, Math.max(FEWEST_SHOWN, clear));
  const folds = group.terms.length > size + 1;
  const isOpen = (term: TermView) => term.id === chosen.term?.id;
  const shown = group.terms.filter((term, i) => unfolded || !folds || i < size || isOpen(term));
  const choose = (term: TermView) =>
    client.send({ op: "audit_choose", term: isOpen(term) ? null : term.id, text: null });
  return (
    <fieldset class="terms" aria-label={group.name}>
      <div class="row">
        <span>
          <b>
            <bdi>{group.name}</bdi>
          </b>{" "}
          <span class="muted">{group.caption}</span>
        </span>
        {folds && (
          <Button class="unfold" onClick={() => setUnfolded(!unfolded)}>
            {unfolded ? "Show fewer" : `Show all ${group.terms.length}`}
          </Button>
        )}
      </div>
      {shown.map((term) => (
        <div key={term.id}>
          <Term term={term} isOpen={isOpen(term)} onClick={() => choose(term)} />
          {isOpen(term) && <Texts client={client} />}
        </div>
      ))}
    </fieldset>
  );
}

function Term({ term, isOpen, onClick }: { term: TermView; isOpen: boolean; onClick(): void }) {
  const { clear, against, span, effect, interval, gained, lost } = term;
  const facts = `${effect} points, ${span ? `interval ${interval}` : "no interval"}`;
  return (
    <button
      type="button"
      class={classes({ line: true, term: true, clear, against })}
      aria-expanded={isOpen}
      aria-label={term.term}
      title={`${facts}. Gained ${gained}, lost ${lost}.`}
      onClick={onClick}
    >
      <span class="term-name">
        <bdi>{term.term}</bdi>
      </span>
      <span class="track">
        {span && (
          <span class="span" style={{ left: percent(span[0]), right: percent(1 - span[1]) }} />
        )}
        <span class="dot" style={{ left: percent(term.at) }} />
      </span>
      <span class="number">{effect}</span>
      <span class="number interval muted">{interval}</span>
      <span class="number turns">{gained}</span>
      <span class="number turns">{lost}</span>
    </button>
  );
}
