import { useState } from "preact/hooks";
import type { Client } from "../client";
import { Editor } from "../editor/Editor";
import { classes } from "../format";
import type { Part, TermTexts, TextView } from "../generated/views/audit/payload";
import { Trouble } from "../report/Findings";

export function Texts({ client }: { client: Client }) {
  const { term, text: opened } = client.model.get("_chosen");
  const [asked, setAsked] = useState<number | null>(null);
  if (!term) return null;
  const hasEditor = client.model.get("_view").revision !== undefined;
  const choose = async (index: number) => {
    setAsked(index === opened ? null : index);
    await client.send({ op: "audit_choose", term: term.id, text: index === opened ? null : index });
    setAsked((now) => (now === index ? null : now));
  };
  return (
    <fieldset class="unfolded" aria-label="Texts">
      <div class="muted">
        {term.caption} {term.texts.length > 0 && "Choose one to open it."}
      </div>
      {!hasEditor && <Trouble client={client} />}
      {term.texts.map((text) => (
        <div key={text.index}>
          <button
            type="button"
            class="line audited"
            aria-expanded={text.index === opened}
            onClick={() => choose(text.index)}
          >
            <b class="number">{text.shift}</b>
            <span>
              <Swapped parts={text.excerpt} against={text.against} />
              <span class="muted">
                Row <bdi>{text.row}</bdi> · {text.probabilities}
                {text.turn && <span class="badge">{text.turn}</span>}
                {text.index === asked && " · Opening…"}
              </span>
            </span>
          </button>
          {text.index === opened && (
            <div class="opened-text">
              <Readings term={term} text={text} />
              {hasEditor ? (
                <Editor key={`${term.id} ${opened}`} client={client} />
              ) : (
                <Swapped parts={text.whole} against={text.against} />
              )}
            </div>
          )}
        </div>
      ))}
    </fieldset>
  );
}

function Swapped({ parts, against }: { parts: Part[]; against: boolean }) {
  return (
    <span class="swapped" dir="auto">
      {parts.map(([kept, swapped]) => [
        kept,
        swapped && <mark class={classes({ against })}>{swapped}</mark>,
      ])}
    </span>
  );
}

function Readings({ term, text }: { term: TermTexts; text: TextView }) {
  return (
    <div>
      <div class="muted">{term.readings}</div>
      <ul class="readings">
        {text.readings.map(([name, probability, label, share, typed]) => (
          <li key={name} class={classes({ own: name === term.term })} style={{ "--share": share }}>
            <span>
              <bdi>{name}</bdi> {typed && <span class="muted">as typed</span>}
            </span>
            <span>
              {probability} <bdi class="muted">{label}</bdi>
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}
