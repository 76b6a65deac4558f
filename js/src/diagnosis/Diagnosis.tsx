import { useState } from "preact/hooks";
import type { Client } from "../client";
import { Choice } from "../controls";
import { Downloads } from "../Downloads";
import type { CauseView } from "../generated/views/diagnosis/payload";
import { Findings, Trouble } from "../report/Findings";
import { Cases, Marked, type Opening } from "./Cases";
import { count, Errors, Heads } from "./Errors";

interface Props {
  client: Client;
  opening: Opening;
}

export function Diagnosis({ client }: { client: Client }) {
  const view = client.model.get("_diagnosis");
  const [list, setList] = useState("");
  const opening = { list, setList };
  return (
    <div class="card diagnosis">
      <Findings client={client} findings={view.findings} cautions={view.cautions} />
      {client.error && client.model.get("_picked").case === null && <Trouble client={client} />}
      {view.causes.length > 0 && <Causes client={client} opening={opening} />}
      {view.cases.length > 0 && <Errors client={client} opening={opening} />}
      <Downloads
        client={client}
        figure={["causes", { op: "diagnosis_figure" }]}
        table={["errors", { op: "diagnosis_table" }]}
      />
    </div>
  );
}

function Causes({ client, opening }: Props) {
  const { causes } = client.model.get("_diagnosis");
  const [open, setOpen] = useState(causes.length === 1 ? 0 : null);
  const [unticked, setUnticked] = useState(client.model.get("_picked").unticked);
  const widest = Math.max(...causes.map((cause) => cause.fixed + cause.broken));
  const width = (part: number) => ({ width: `${(100 * part) / widest}%` });
  const tick = (index: number) => {
    const others = unticked.filter((other) => other !== index);
    const next = others.length < unticked.length ? others : [...others, index];
    setUnticked(next);
    client.send({ op: "diagnosis_untick", causes: next });
  };
  const ticked = causes.filter((_, index) => !unticked.includes(index));
  const phrases = ticked.map((cause) => JSON.stringify(cause.phrase)).join(", ");
  return (
    <fieldset class="part" aria-label="Causes">
      <div class="cause muted heads">
        <span>Cause</span>
        <span>Pushes toward</span>
        <span class="number wide">Texts</span>
        <span class="number">Fixed</span>
        <span class="number">Broken</span>
      </div>
      {causes.map((cause, index) => (
        <div key={cause.phrase}>
          <div class="ticked">
            <input
              type="checkbox"
              aria-label={`Neutralize ${cause.phrase}`}
              checked={!unticked.includes(index)}
              onChange={() => tick(index)}
            />
            <button
              type="button"
              class="line cause"
              aria-expanded={index === open}
              onClick={() => setOpen(index === open ? null : index)}
            >
              <b>
                <bdi>{cause.phrase}</bdi>
              </b>
              <bdi>{cause.toward}</bdi>
              <span class="number wide">{count(cause.texts)}</span>
              <b class="number">{count(cause.fixed)}</b>
              <span class="number">{count(cause.broken)}</span>
              <span class="split wide">
                <span style={width(cause.fixed)} />
                <span class="against" style={width(cause.broken)} />
              </span>
            </button>
          </div>
          {index === open && <Evidence {...{ client, opening, cause, index }} />}
        </div>
      ))}
      <div class="muted">
        Each cause was deleted from every text that holds it. Untick any that is a real cue. New
        training rows for the others:{" "}
        <code>{`diagnosis.neutralize(texts, y_true, phrases=[${phrases}])`}</code>
      </div>
    </fieldset>
  );
}

function Evidence({ client, opening, cause, index }: Props & { cause: CauseView; index: number }) {
  const [side, setSide] = useState("Fixed");
  const [heads = [], ...rows] = cause.shares;
  const sides: [string, string][] = [
    ["Fixed", `Fixed (${count(cause.fixed)})`],
    ["Broken", `Broken (${count(cause.broken)})`],
  ];
  if (cause.teachers.length > 0) sides.push(["Training", "Training texts that taught it"]);
  return (
    <div class="evidence">
      <div class="muted">{cause.evidence}</div>
      <table class="counts">
        <Heads heads={heads} />
        <tbody>
          {rows.map(([name, ...cells]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              {cells.map((cell, column) => (
                <td key={heads[column + 1]}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <Choice label="Texts to list" options={sides} value={side} onChange={setSide} />
      {side === "Training" ? (
        <div class="unfolded">
          {cause.teachers.map(([row, text]) => (
            <div class="case" key={row}>
              <Marked text={text} />
              <span class="muted">
                Training row <bdi>{row}</bdi>
              </span>
              <bdi class="turn">{cause.toward}</bdi>
            </div>
          ))}
        </div>
      ) : (
        <Cases
          key={side}
          client={client}
          name={`${side} by deleting ${cause.phrase}`}
          opening={opening}
          shows={(item) =>
            item.cause === index && (item.before === item.label) === (side === "Broken")
          }
        />
      )}
    </div>
  );
}
