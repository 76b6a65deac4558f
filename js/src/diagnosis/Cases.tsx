import { useState } from "preact/hooks";
import type { Client } from "../client";
import { Button } from "../controls";
import { Editor } from "../editor/Editor";
import type { Case, Stretch } from "../generated/views/diagnosis/payload";
import { Trouble } from "../report/Findings";

const FIRST = 5;
const MORE = 20;

/** An error with a cause stands in two lists, and only the one that it was opened in unfolds. */
export interface Opening {
  list: string;
  setList(list: string): void;
}

interface Props {
  client: Client;
  name: string;
  opening: Opening;
  shows(item: Case): boolean;
}

export function Cases({ client, name, opening, shows }: Props) {
  const [size, setSize] = useState(FIRST);
  const [asked, setAsked] = useState<number | null>(null);
  const view = client.model.get("_diagnosis");
  const opened = opening.list === name ? client.model.get("_picked").case : null;
  const hasEditor = client.model.get("_view").revision !== undefined;
  const isLive = client.model.get("_note") === undefined;
  const found = [...view.cases.entries()].filter(([, item]) => shows(item));
  const choose = async (index: number) => {
    setAsked(index === opened ? null : index);
    await client.send({ op: "diagnosis_open", case: index === opened ? null : index });
    opening.setList(name);
    setAsked((now) => (now === index ? null : now));
  };
  const line = (item: Case, index: number) => (
    <>
      <Marked text={item.text} />
      <span class="muted">
        Row <bdi>{item.row}</bdi> · {view.truth}: <bdi>{item.label}</bdi> ·{" "}
        {item.cause === null && (item.after ? "No confirmed cause" : "No deletion was found")}
        {item.cause !== null && <bdi>Cause: {view.causes[item.cause]?.phrase}</bdi>}
        {index === asked && " · Opening…"}
      </span>
      <span class="turn">
        <bdi>{item.before}</bdi>
        {item.after && " → "}
        <bdi class={item.after === item.label ? "flipped" : ""}>{item.after}</bdi>
      </span>
    </>
  );
  return (
    <fieldset class="unfolded" aria-label={name}>
      {found.length === 0 && <div class="muted">No text fits.</div>}
      {found.slice(0, size).map(([index, item]) => (
        <div key={index}>
          {isLive ? (
            <button
              type="button"
              class="line case"
              aria-expanded={index === opened}
              onClick={() => choose(index)}
            >
              {line(item, index)}
            </button>
          ) : (
            <div class="case">{line(item, index)}</div>
          )}
          {index === asked && <Trouble client={client} />}
          {index === opened && hasEditor && <Editor key={index} client={client} />}
        </div>
      ))}
      {found.length > size && (
        <Button class="unfold" onClick={() => setSize(size + MORE)}>
          Show more ({size} of {found.length.toLocaleString("en")})
        </Button>
      )}
    </fieldset>
  );
}

export function Marked({ text }: { text: Stretch[] }) {
  return (
    <span class="marked" dir="auto">
      {text.map(([kept, marked]) => [kept, marked && <mark>{marked}</mark>])}
    </span>
  );
}
