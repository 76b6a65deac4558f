import type { Notice } from "../generated/views/corpus/payload";
import { RowLinks } from "./RowLinks";

const UNFOLDED = 2;

interface Props {
  notices: Notice[];
  onOpen: (index: number) => void;
}

/** Each kind of failure and warning once. It unfolds to its rows. */
export function Notices({ notices, onOpen }: Props) {
  const all = notices.map(({ heading, message, rows, count }, i) => (
    <details key={i}>
      <summary>
        <b>{heading}:</b> {message}
      </summary>
      <RowLinks label="Rows" rows={rows} total={count} onOpen={onOpen} />
    </details>
  ));
  const shown = all.length > UNFOLDED + 1 ? UNFOLDED : all.length;
  if (!shown) return null;
  return (
    <div class="notice kinds">
      {all.slice(0, shown)}
      {all.length > shown && (
        <details>
          <summary>{all.length - shown} more kinds of failure or warning</summary>
          {all.slice(shown)}
        </details>
      )}
    </div>
  );
}
