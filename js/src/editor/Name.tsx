import { visible } from "../format";
import type { Piece } from "./pieces";

/** Each side is isolated, or the arrow would point backwards between right-to-left words. */
export function Name({ piece }: { piece: Piece }) {
  if (!piece.edit) return <bdi>{piece.edited}</bdi>;
  return (
    <>
      <bdi>{visible(piece.original)}</bdi> → <bdi>{visible(piece.edited)}</bdi>
    </>
  );
}
