import { useState } from "preact/hooks";
import type { Client } from "../client";
import { Button } from "../controls";
import { Editor } from "../editor/Editor";
import { classes } from "../format";
import type { Chosen, TextList, TextView } from "../generated/views/audit/payload";
import { Trouble } from "../report/Findings";

const FIRST_CHANGED = 4;

export const sameKey = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

interface Props {
  client: Client;
  list: TextList;
  /** Null for the texts whose label changed. */
  term: Chosen["term"];
}

export function Texts({ client, list, term }: Props) {
  const chosen = client.model.get("_chosen");
  const [asked, setAsked] = useState<TextView | null>(null);
  const [unfolded, setUnfolded] = useState(term !== null);
  const hasEditor = client.model.get("_view").revision !== undefined;
  const isOpen = (text: TextView) => sameKey([term, text.key], [chosen.term, chosen.text]);
  const shown = list.texts.filter((text, i) => unfolded || i < FIRST_CHANGED || isOpen(text));
  const choose = async (text: TextView) => {
    setAsked(isOpen(text) ? null : text);
    await client.send({ op: "audit_choose", term, text: isOpen(text) ? null : text.key });
    setAsked((now) => (now === text ? null : now));
  };
  // A dismissal renumbers the texts, so no second one is sent until the first is answered.
  const canDismiss = !client.editing;
  return (
    <fieldset class="unfolded" aria-label={term === null ? "Changed texts" : "Texts"}>
      <div class="row">
        <b>{list.caption}</b>
        {term === null && list.texts.length > FIRST_CHANGED && (
          <Button class="unfold" onClick={() => setUnfolded(!unfolded)}>
            {unfolded ? "Show fewer" : `Show ${list.texts.length}`}
          </Button>
        )}
      </div>
      {term !== null && !hasEditor && <Trouble client={client} />}
      {shown.map((text) => (
        <div key={`${text.key}`}>
          <div class="text-line">
            <button
              type="button"
              class="line audited"
              aria-expanded={isOpen(text)}
              onClick={() => choose(text)}
            >
              <b class="number">{text.shift}</b>
              <span>
                <Swapped parts={text.excerpt} shift={text.shift} />
                <span class="muted">
                  Row <bdi>{text.row}</bdi> · {text.facts}
                  {text.turn && <span class="badge">{text.turn}</span>}
                  {text === asked && " · Opening…"}
                </span>
              </span>
            </button>
            {client.makesFiles && (
              <Button
                class="unfold"
                enabled={canDismiss}
                onClick={() => client.send({ op: "audit_dismiss", text: text.key })}
              >
                Dismiss
              </Button>
            )}
          </div>
          {isOpen(text) && (
            <div class="opened-text">
              <Readings text={text} />
              {hasEditor ? (
                <Editor client={client} />
              ) : (
                <Swapped parts={text.whole} shift={text.shift} />
              )}
            </div>
          )}
        </div>
      ))}
    </fieldset>
  );
}

function Swapped({ parts, shift }: { parts: TextView["whole"]; shift: string }) {
  return (
    <span class="swapped" dir="auto">
      {parts.map(([kept, swapped]) => [
        kept,
        swapped && <mark class={classes({ against: shift.startsWith("−") })}>{swapped}</mark>,
      ])}
    </span>
  );
}

function Readings({ text }: { text: TextView }) {
  return (
    <div>
      <div class="muted">
        The probability of <bdi>{text.target}</bdi>, and the label, with each term
      </div>
      <ul class="readings">
        {text.readings.map(([name, percent, label, typed]) => (
          <li
            key={name}
            class={classes({ own: name === text.term })}
            style={{ "--share": `${percent}%` }}
          >
            <span>
              <bdi>{name}</bdi> {typed && <span class="muted">as typed</span>}
            </span>
            <span>
              {percent}% <bdi class="muted">{label}</bdi>
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}
