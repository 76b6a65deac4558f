import { useEffect, useRef, useState } from "preact/hooks";
import { Bar, reveal, SortHeader } from "../controls";
import { classes, fixed, signed } from "../format";
import { Name } from "./Name";
import { type EditPiece, isEdit, largestScore, nameOf, scoreOf } from "./pieces";
import { useScene } from "./scene";

/** A score below this share of its method's largest has no sign worth comparing. */
const NEGLIGIBLE = 0.02;

interface Column {
  key: string;
  title: string;
  /** Whether the first click sorts downwards. */
  descending: boolean;
  value(piece: EditPiece): number | string | undefined;
}

function sorted(edits: EditPiece[], column: Column, descending: boolean): EditPiece[] {
  return [...edits].sort((a, b) => {
    const [x, y] = [column.value(a), column.value(b)];
    if (x === undefined || y === undefined)
      return Number(x === undefined) - Number(y === undefined);
    const order = typeof x === "string" ? x.localeCompare(String(y)) : x - Number(y);
    return descending ? -order : order;
  });
}

export function Ranking() {
  const scene = useScene();
  const { view, display, selected } = scene;
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => reveal(box.current, ".selected"), [selected]);
  const edits = scene.pieces.filter(isEdit);
  if (!edits.length) return <p class="muted">No changes: the model reads the same text twice.</p>;

  const position: Column = { key: "#", title: "#", descending: false, value: (p) => p.number };
  const on: Column = { key: "on", title: "On", descending: true, value: (p) => Number(p.edit.on) };
  const columns: Column[] = [
    ...(view.live ? [on] : []),
    position,
    { key: "change", title: "Change", descending: false, value: nameOf },
    ...view.methods.flatMap(({ name, title }): Column[] => [
      { key: name, title, descending: true, value: (piece) => scoreOf(piece, name) },
      {
        key: `${name} rank`,
        title: "Rank",
        descending: false,
        value: (p) => p.edit.scores[name]?.[1],
      },
    ]),
  ];
  const chosen = columns.find((column) => column.key === display.sort?.column);
  const active = chosen ?? columns.find((column) => column.key === scene.method) ?? position;
  const descending = (chosen && display.sort?.descending) ?? active.descending;
  const sortBy = (column: Column) =>
    scene.setDisplay({
      sort: { column: column.key, descending: column === active ? !descending : column.descending },
    });

  const largest = new Map(view.methods.map(({ name }) => [name, largestScore(view, name)]));
  const share = (piece: EditPiece, method: string) =>
    (scoreOf(piece, method) ?? 0) / (largest.get(method) ?? 1);
  const disagree = (piece: EditPiece) => {
    const shares = view.methods.map(({ name }) => share(piece, name));
    return Math.min(...shares) < -NEGLIGIBLE && Math.max(...shares) > NEGLIGIBLE;
  };

  return (
    <div ref={box} class="scroll">
      <table aria-label="Ranking of the changes">
        <thead>
          <tr>
            {columns.map((column) => (
              <SortHeader
                key={column.key}
                title={column.title}
                descending={column === active ? descending : undefined}
                onClick={() => sortBy(column)}
              />
            ))}
          </tr>
        </thead>
        <tbody>
          {sorted(edits, active, descending).map((piece) => (
            <tr
              key={piece.number}
              class={classes({
                selected: piece.number === selected,
                hovered: scene.hovered.includes(piece.number),
                off: !piece.edit.on,
              })}
              onClick={() => scene.select(piece.number === selected ? undefined : piece.number)}
              onKeyDown={(event) => event.key === "Enter" && scene.select(piece.number)}
              {...scene.linking([piece.number])}
            >
              {view.live && (
                <td>
                  <Switch piece={piece} />
                </td>
              )}
              <td class="muted">{edits.indexOf(piece) + 1}</td>
              <td class="name">
                <Name piece={piece} />
                {piece.edit.unread && <span class="badge">not read</span>}
                {disagree(piece) && <span class="badge">signs differ</span>}
              </td>
              {view.methods.map(({ name }) => (
                <ScoreCells key={name} value={piece.edit.scores[name]} share={share(piece, name)} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Switch({ piece }: { piece: EditPiece }) {
  const { sendFor } = useScene();
  // The box shows the user's choice until the kernel has answered.
  const [wanted, setWanted] = useState<boolean | null>(null);
  useEffect(() => setWanted(null), [piece.edit.on]);
  const onChange = async (on: boolean) => {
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

function ScoreCells({ value, share }: { value?: [number, number]; share: number }) {
  return (
    <>
      <td class="score">
        {value ? signed(value[0]) : "–"}
        <Bar share={share} />
      </td>
      <td class="score">{value?.[1] ?? "–"}</td>
    </>
  );
}

export function Totals() {
  const { view } = useScene();
  if (!view.edits.length || view.stale) return null;
  const titleOf = (name: string) => view.methods.find((method) => method.name === name)?.title;
  const output = `the change in ${view.output === "logit" ? "logit" : "p"}(${view.target})`;
  const totals = view.methods.map(({ name, title, sum, residual, replayed }) => {
    const whole = name === "tigtec" ? "the drop in cost" : output;
    const rest =
      Math.abs(residual) < 0.0005 ? `, ${whole}` : `; ${signed(residual)} of ${whole} is left`;
    const order = replayed ? " Its order was replayed, cheapest first." : "";
    return `${title} adds up to ${signed(sum ?? 0)}${rest}.${order}`;
  });
  const correlations = view.agreement.map(({ methods, values }) => {
    const pair = methods.map(titleOf).join(" and ");
    return values
      ? `${pair}: Spearman ${fixed(values[0], 2)}, Kendall ${fixed(values[1], 2)}.`
      : `${pair}: rank correlation is undefined without two differing scores.`;
  });
  return <p class="muted totals">{[...totals, ...correlations].join(" ")}</p>;
}
