import { visible } from "../format";
import type { EditorView, EditView, PieceKind } from "../generated/views/explanation/payload";

export interface Piece {
  number: number;
  /** Its place in the original. Unlike its number, this stays when words before it are edited. */
  key: string;
  kind: PieceKind;
  original: string;
  edited: string;
  edit?: EditView;
}

export type EditPiece = Piece & { edit: EditView };

/** The pieces of each segment, each joined with its scores. */
export function piecesOf(view: EditorView): Piece[][] {
  const edits = new Map(view.edits.map((edit) => [edit.piece, edit]));
  let count = 0;
  return view.segments.map((segment, index) => {
    let offset = 0;
    let inserted = 0;
    return segment.map(([kind, original, edited = original]) => {
      const number = count++;
      inserted = original ? 0 : inserted + 1;
      const key = `${index} ${offset} ${inserted}`;
      offset += original.length;
      return { number, key, kind, original, edited, edit: edits.get(number) };
    });
  });
}

export function isEdit(piece: Piece): piece is EditPiece {
  return piece.edit !== undefined;
}

export function nameOf(piece: Piece): string {
  return piece.edit ? `${visible(piece.original)} → ${visible(piece.edited)}` : piece.edited;
}

export function scoreOf(piece: Piece, method: string): number | undefined {
  return piece.edit?.scores[method]?.[0];
}

export function largestScore(view: EditorView, method: string): number {
  return Math.max(0, ...view.edits.map((edit) => Math.abs(edit.scores[method]?.[0] ?? 0))) || 1;
}
