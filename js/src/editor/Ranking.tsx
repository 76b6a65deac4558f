import { useEffect, useRef, useState } from "preact/hooks";
import { Bar, Button, reveal, SortHeader } from "../controls";
import { classes, roughly, signed, visible } from "../format";
import { Name } from "./Name";
import type { Column, Ordering } from "./ordering";
import { type EditPiece, largestScore, nameOf, scoreOf } from "./pieces";
import { useScene } from "./scene";
import { holdInPlace } from "./steady";
import { Totals } from "./Totals";

/** A score below this share of its method's largest has no sign worth comparing. */
const NEGLIGIBLE = 0.02;
const SIGNS_DIFFER = "One method scores it toward the target, and another against.";
const MARKS = { "∅": "no words", "␣": "a space", "↵": "a line break" };

export function Ranking({ ordering }: { ordering: Ordering }) {
  const scene = useScene();
  const { client, view, selected } = scene;
  const { columns, rows } = ordering;
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => reveal(box.current, ".selected"), [selected]);
  if (!rows.length) return <p class="muted">No changes: the model reads the same text twice.</p>;

  const largest = new Map(view.methods.map(({ name }) => [name, largestScore(view, name)]));
  // All but TIGTEC-CFI's are changes in the same output, so they are written alike.
  const largestFinding = Math.max(
    ...view.edits.flatMap(({ scores }) =>
      Object.entries(scores).map(([name, [score]]) => (name === "tigtec" ? 0 : Math.abs(score))),
    ),
    ...view.edits.flatMap((edit) => [edit.alone, edit.without].map((x) => Math.abs(x ?? 0))),
  );
  const share = (piece: EditPiece, method: string) =>
    (scoreOf(piece, method) ?? 0) / (largest.get(method) ?? 1);
  const disagree = (piece: EditPiece) => {
    const shares = view.methods.map(({ name }) => share(piece, name));
    return Math.min(...shares) < -NEGLIGIBLE && Math.max(...shares) > NEGLIGIBLE;
  };
  const countsInBetween = (piece: EditPiece) => {
    const { alone, without } = piece.edit;
    if (alone === null || without === null || scene.method === "tigtec") return false;
    const atTheEnds = Math.max(Math.abs(alone), Math.abs(without));
    const score = Math.abs(scoreOf(piece, scene.method) ?? 0);
    return score > 0.1 * largestFinding && score > 10 * atTheEnds;
  };
  const onSwitch = () => {
    ordering.hold();
    holdInPlace(box.current);
  };

  const cell = (piece: EditPiece, { key, kind, value }: Column) => {
    const number = value(piece) as number | undefined;
    switch (kind) {
      case "on":
        return (
          <td key={key} class="on">
            <Switch piece={piece} onSwitch={onSwitch} />
          </td>
        );
      case "change":
        return (
          <td key={key} class="name">
            <Name piece={piece} />
            {piece.edit.unread && <span class="badge">not read</span>}
            {disagree(piece) && (
              <span class="badge" title={SIGNS_DIFFER}>
                signs differ
              </span>
            )}
          </td>
        );
      case "score": {
        const method = view.methods.find(({ name }) => name === key);
        const provisional = !client.editing && method?.provisional;
        const written = signed(number ?? 0, 3, largest.get(key));
        const old = !provisional && (client.editing || method?.sum === null);
        return (
          <td key={key} class={classes({ score: true, old, provisional })}>
            <span class="value">
              {number === undefined ? "–" : provisional ? roughly(written) : written}
            </span>
            <Bar share={share(piece, key)} />
          </td>
        );
      }
      case "finding":
        return (
          <td key={key} class="finding">
            {number === undefined ? "–" : signed(number, 3, largestFinding)}
          </td>
        );
      default:
        return (
          <td key={key} class={`muted ${kind}`}>
            {kind === "position" ? view.edits.indexOf(piece.edit) + 1 : (number ?? "–")}
          </td>
        );
    }
  };

  return (
    <div class="edits" style={{ "--methods": view.methods.length }}>
      <div ref={box} class="scroll">
        <table aria-label="Ranking of the changes">
          <thead>
            <tr>
              {columns.map((column) => (
                <Heading key={column.key} column={column} ordering={ordering} />
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((piece) => (
              <tr
                key={piece.key}
                class={classes({
                  selected: piece.number === selected,
                  hovered: scene.hovered.includes(piece.number),
                  off: !piece.edit.on,
                })}
                onClick={() => scene.select(piece.number === selected ? undefined : piece.number)}
                onKeyDown={(event) => event.key === "Enter" && scene.select(piece.number)}
                {...scene.linking([piece.number])}
              >
                {columns.map((column) => cell(piece, column))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Foot signsDiffer={rows.some(disagree)} inBetween={rows.some(countsInBetween)} />
      {scene.display.more && <Totals />}
    </div>
  );
}

function Heading({ column, ordering }: { column: Column; ordering: Ordering }) {
  const { client, view } = useScene();
  const standsIn = view.methods.some(({ standIn }) => standIn === column.key);
  return (
    <SortHeader
      class={`${column.kind}-heading`}
      title={column.title}
      hint={column.hint}
      descending={ordering.descending(column)}
      onClick={() => ordering.sortBy(column)}
    >
      {column.kind === "score" && view.live && view.methods.length > 1 && !standsIn && (
        <button
          type="button"
          class="quiet remove"
          aria-label={`Remove ${column.title}`}
          title={`Remove ${column.title}`}
          onClick={() => client.send({ op: "remove", method: column.key })}
        />
      )}
    </SortHeader>
  );
}

/** Explains the headings and marks that the table has. */
function Foot({ signsDiffer, inBetween }: { signsDiffer: boolean; inBetween: boolean }) {
  const { client, view, pieces } = useScene();
  const blanks = pieces
    .flatMap((piece) => (piece.edit ? [piece.original, piece.edited] : []))
    .filter((side) => !side.trim())
    .map(visible);
  const notes = [
    (view.live || view.findings) && "Alone: with only this edit. Without: what is lost without it.",
    inBetween && "Where both are near 0 and the score is not, it arises between the two texts.",
    ...Object.entries(MARKS).map(
      ([mark, meaning]) => blanks.some((side) => side.includes(mark)) && `${mark}: ${meaning}.`,
    ),
    signsDiffer && `Signs differ: ${SIGNS_DIFFER.toLowerCase()}`,
  ].filter(Boolean);
  if (!notes.length) return null;
  return (
    <div class="row foot muted">
      <span>{notes.join(" ")}</span>
      {view.live?.methods.some(([name]) => name === "shapley") && (
        <Button class="quiet link" onClick={() => client.send({ op: "method", method: "shapley" })}>
          + Shapley
        </Button>
      )}
    </div>
  );
}

function Switch({ piece, onSwitch }: { piece: EditPiece; onSwitch: () => void }) {
  const { sendFor } = useScene();
  // The box shows the user's choice until the kernel has answered.
  const [wanted, setWanted] = useState<boolean | null>(null);
  useEffect(() => setWanted(null), [piece.edit.on]);
  const onChange = async (on: boolean) => {
    onSwitch();
    setWanted(on);
    if (!(await sendFor(piece.number, { op: "switch", on }))) setWanted(null);
  };
  return (
    <input
      type="checkbox"
      aria-label={`Apply ${nameOf(piece)}`}
      checked={wanted ?? piece.edit.on}
      onClick={(event) => event.stopPropagation()}
      onChange={(event) => onChange(event.currentTarget.checked)}
    />
  );
}
