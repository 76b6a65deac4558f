import type { Revisions, RowLink } from "../generated/views/corpus/payload";
import { RowLinks } from "./RowLinks";

interface Props {
  edited: RowLink[];
  drafts: RowLink[];
  work?: Revisions;
  onOpen: (index: number) => void;
}

/** What the user has changed, and where it is. */
export function Changes({ edited, drafts, work, onOpen }: Props) {
  return (
    <>
      <RowLinks label="Edited rows" rows={edited} onOpen={onOpen} />
      <RowLinks label="Drafts, not yet kept" rows={drafts} onOpen={onOpen} />
      {work?.isChanged && (
        <div class="muted">
          Kept edits and marks are in <code>widget.corpus</code>: save or export that. The corpus
          that you passed is unchanged.
        </div>
      )}
    </>
  );
}
