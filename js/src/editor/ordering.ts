// The table's columns, and the order of its rows.

import { useState } from "preact/hooks";
import { type EditPiece, isEdit, nameOf, scoreOf } from "./pieces";
import type { Scene } from "./scene";

export interface Column {
  key: string;
  title: string;
  kind: "on" | "position" | "change" | "score" | "rank" | "finding";
  hint?: string;
  value(piece: EditPiece): number | string | undefined;
}

export interface Ordering {
  columns: Column[];
  rows: EditPiece[];
  /** Undefined unless the rows are sorted by this column. */
  descending(column: Column): boolean | undefined;
  sortBy(column: Column): void;
  /** Keep the rows where they are, until the user sorts or the text is edited otherwise. */
  hold(): void;
}

const POSITION: Column = { key: "#", title: "#", kind: "position", value: (p) => p.number };
const ON: Column = { key: "on", title: "On", kind: "on", value: (p) => Number(p.edit.on) };
const FINDINGS: Column[] = [
  {
    key: "alone",
    title: "Alone",
    kind: "finding",
    hint: "The change with only this edit",
    value: (piece) => piece.edit.alone ?? undefined,
  },
  {
    key: "without",
    title: "Without",
    kind: "finding",
    hint: "The change that is lost when only this edit is left out",
    value: (piece) => piece.edit.without ?? undefined,
  },
];

function columnsOf({ view, display }: Scene): Column[] {
  const methods = view.methods.flatMap(({ name, title }): Column[] => [
    { key: name, title, kind: "score", value: (piece) => scoreOf(piece, name) },
    { key: `${name} rank`, title: "Rank", kind: "rank", value: (p) => p.edit.scores[name]?.[1] },
  ]);
  return [
    ...(view.live ? [ON] : []),
    POSITION,
    { key: "change", title: "Change", kind: "change", value: nameOf },
    ...methods.filter((column) => column.kind === "score" || display.more),
    ...(view.live || view.findings ? FINDINGS : []),
  ];
}

/** Whether the first click sorts downwards. */
const startsHigh = (column: Column) => ["on", "score", "finding"].includes(column.kind);

function sorted(edits: EditPiece[], column: Column, descending: boolean): EditPiece[] {
  return [...edits].sort((a, b) => {
    const [x, y] = [column.value(a), column.value(b)];
    if (x === undefined || y === undefined)
      return Number(x === undefined) - Number(y === undefined);
    const order = typeof x === "string" ? x.localeCompare(String(y)) : x - Number(y);
    return descending ? -order : order;
  });
}

export function useOrdering(scene: Scene): Ordering {
  const { view, display, method } = scene;
  const [held, setHeld] = useState<{ subject: string; order: number[] } | null>(null);
  const subject = [view.revision, view.target, view.output, method].join();
  const columns = columnsOf(scene);
  const chosen = columns.find((column) => column.key === display.sort?.column);
  const active = chosen ?? columns.find((column) => column.key === method) ?? POSITION;
  const descending = (chosen && display.sort?.descending) ?? startsHigh(active);
  const inOrder = sorted(scene.pieces.filter(isEdit), active, descending);
  const place = (piece: EditPiece) =>
    held?.subject === subject ? held.order.indexOf(piece.number) : 0;
  const rows = [...inOrder].sort((a, b) => place(a) - place(b));
  const isSortedBy = (column: Column) =>
    column.key === active.key && rows.every((row, index) => row === inOrder[index]);
  return {
    columns,
    rows,
    descending: (column) => (isSortedBy(column) ? descending : undefined),
    sortBy(column) {
      const downwards = isSortedBy(column) ? !descending : startsHigh(column);
      setHeld(null);
      scene.setDisplay({ sort: { column: column.key, descending: downwards } });
    },
    hold: () => setHeld({ subject, order: rows.map((row) => row.number) }),
  };
}
