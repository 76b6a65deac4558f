import { useState } from "preact/hooks";
import type { Client } from "../client";
import { Button, Choice } from "../controls";
import type { Case, DiagnosisView } from "../generated/views/diagnosis/payload";
import { Cases, type Opening } from "./Cases";

/** With more labels a matrix is mostly empty, so the commonest confusions are listed. */
const MOST_LABELS = 8;
const MOST_PAIRS = 10;

export const count = (value: number) => value.toLocaleString("en");

type Pair = [label: string, predicted: string];

export function Errors({ client, opening }: { client: Client; opening: Opening }) {
  const view = client.model.get("_diagnosis");
  const [pair, setPair] = useState<Pair | null>(null);
  const [slice, setSlice] = useState<[column: number, value: string] | null>(null);
  const [unexplained, setUnexplained] = useState(false);
  const shows = (item: Case) =>
    item.before !== item.label &&
    !(unexplained && item.cause !== null) &&
    (!pair || (item.label === pair[0] && item.before === pair[1])) &&
    (!slice || item.slices[slice[0]] === slice[1]);
  return (
    <fieldset class="part" aria-label="Errors">
      <div class="row">
        <span>
          <b>Errors</b>{" "}
          <span class="muted">
            Choose a count to filter them. Deleting what is marked fixes one.
          </span>
        </span>
        {view.causes.length > 0 && (
          <Choice
            label="Errors to list"
            options={[
              [false, "All"],
              [true, "Unexplained"],
            ]}
            value={unexplained}
            onChange={setUnexplained}
          />
        )}
      </div>
      <div class="results">
        <Confusion view={view} pair={pair} setPair={setPair} />
        {view.slices.map(([name, slices], column) => (
          <table key={name} class="counts">
            <Heads heads={[name, "Texts", "Errors", "Rate", "Explained"]} />
            <tbody>
              {slices.map(([value, texts, errors, explained]) => {
                const isChosen = slice?.[0] === column && slice[1] === value;
                return (
                  <tr key={value}>
                    <th scope="row">
                      <bdi>{value}</bdi>
                    </th>
                    <td>{count(texts)}</td>
                    <Filter
                      name={`${name} ${value}`}
                      errors={errors}
                      isChosen={isChosen}
                      choose={() => setSlice(isChosen ? null : [column, value])}
                    />
                    <td>{Math.round((100 * errors) / texts)}%</td>
                    <td>{count(explained)}</td>
                  </tr>
                );
              })}
            </tbody>
          </table>
        ))}
      </div>
      <Cases
        key={JSON.stringify([pair, slice, unexplained])}
        client={client}
        name="Wrong answers"
        opening={opening}
        shows={shows}
      />
      {view.note && <div class="muted">{view.note}</div>}
    </fieldset>
  );
}

interface FilterProps {
  name: string;
  errors: number;
  isChosen: boolean;
  choose(): void;
}

function Filter({ name, errors, isChosen, choose }: FilterProps) {
  if (errors === 0) return <td class="muted">0</td>;
  return (
    <td>
      <button
        type="button"
        aria-pressed={isChosen}
        aria-label={`${count(errors)}: ${name}`}
        onClick={choose}
      >
        {count(errors)}
      </button>
    </td>
  );
}

interface ConfusionProps {
  view: DiagnosisView;
  pair: Pair | null;
  setPair(pair: Pair | null): void;
}

function Confusion({ view: { confusion, truth }, pair, setPair }: ConfusionProps) {
  const [size, setSize] = useState(MOST_PAIRS);
  const labels = [...new Set(confusion.flatMap((line) => [line[0], line[1]]))].sort();
  const wrong = confusion.filter(([label, said]) => label !== said);
  const isMatrix = labels.length <= MOST_LABELS;
  const cell = (label: string, said: string) => {
    const texts = confusion.find((line) => line[0] === label && line[1] === said)?.[2] ?? 0;
    const isChosen = pair?.[0] === label && pair[1] === said;
    return label === said ? (
      <td class="muted">{count(texts)}</td>
    ) : (
      <Filter
        name={`${label} taken for ${said}`}
        errors={texts}
        isChosen={isChosen}
        choose={() => setPair(isChosen ? null : [label, said])}
      />
    );
  };
  const heads = isMatrix ? [`${truth} ↓ predicted →`, ...labels] : [truth, "Predicted", "Errors"];
  const rows = isMatrix ? labels.map((label) => [label, ""] as const) : wrong.slice(0, size);
  return (
    <div class="confusion">
      <table class="counts" aria-label="Confusion table">
        <Heads heads={heads} />
        <tbody>
          {rows.map(([label, said]) => (
            <tr key={`${label} ${said}`}>
              <th scope="row">
                <bdi>{label}</bdi>
              </th>
              {isMatrix && labels.map((other) => cell(label, other))}
              {!isMatrix && [
                <td key="said">
                  <bdi>{said}</bdi>
                </td>,
                cell(label, said),
              ]}
            </tr>
          ))}
        </tbody>
      </table>
      {!isMatrix && wrong.length > size && (
        <Button class="unfold" onClick={() => setSize(size + MOST_PAIRS)}>
          Show more confusions ({size} of {count(wrong.length)})
        </Button>
      )}
    </div>
  );
}

export function Heads({ heads }: { heads: string[] }) {
  return (
    <thead>
      <tr>
        {heads.map((head) => (
          <th key={head} scope="col">
            <bdi>{head}</bdi>
          </th>
        ))}
      </tr>
    </thead>
  );
}
