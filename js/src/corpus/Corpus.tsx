import { useRef, useState } from "preact/hooks";
import { type Client, WAITING } from "../client";
import { Button } from "../controls";
import { Downloads } from "../Downloads";
import { classes, count } from "../format";
import { Changes } from "./Changes";
import { Filters } from "./Filters";
import { Flow } from "./Flow";
import { Lines } from "./Lines";
import { soleLabels } from "./linking";
import { Notices } from "./Notices";
import { draftsOf, OpenedText } from "./OpenedText";
import { Review } from "./Review";
import { Texts } from "./Texts";
import { useQuery } from "./useQuery";

export function Corpus({ client }: { client: Client }) {
  const view = client.model.get("_corpus");
  const work = client.connected ? client.model.get("_work") : undefined;
  const opened = client.model.get("_opened");
  const note = client.model.get("_note");
  const [asked, change] = useQuery(client);
  const [hovered, setHovered] = useState<number | null>(null);
  const card = useRef<HTMLDivElement>(null);
  const opener = useRef<HTMLElement | null>(null);
  const clicked = useRef<number | null>(null);
  const [openings, setOpenings] = useState(0);

  const open = async (index: number) => {
    opener.current = card.current?.querySelector(":focus") ?? null;
    if (await client.send({ op: "open", index })) setOpenings((n) => n + 1);
  };
  const close = () => {
    (opener.current?.isConnected ? opener.current : card.current)?.focus();
    void client.send({ op: "open", index: null });
  };
  const endReview = () => {
    card.current?.querySelector<HTMLElement>(".start-review")?.focus();
    void client.send({ op: "review", on: false });
  };
  const isOpen = opened.index !== undefined && client.model.get("_view").revision !== undefined;
  const choose = (selected: number | null) => {
    clicked.current = selected;
    change({ selected });
  };
  const linked = { view, change, choose, hovered, setHovered };
  const hasFlow = view.query.by !== "word" && view.total > 0;
  // Long names need the whole width, so the plot then stands under the table.
  const stacked = view.query.by === "theme" || !soleLabels(view);
  const draftRows = draftsOf(client);
  const drafts = new Set(draftRows.map(([index]) => index));

  return (
    <div ref={card} class="card corpus" tabIndex={-1}>
      <div class="row">
        <div class="verdict summary">
          <strong>g-CFI</strong>
          <span class="muted">{view.tally.counts}</span>
        </div>
        <div class="group">
          {work && (
            <Button
              class="start-review"
              enabled={work.reviewable > 0 || !!work.review}
              onClick={() => client.send({ op: "review", on: !work.review })}
            >
              {work.review ? "End review" : `Review ${count(work.reviewable, "text")}`}
            </Button>
          )}
          {!work?.review && (
            <Downloads
              client={client}
              figure={hasFlow ? ["flow plot", { op: "flow" }] : undefined}
              table={["g-CFI", { op: "csv" }]}
            />
          )}
        </div>
      </div>
      {note && <div class="muted">{note}</div>}
      {work?.review ? (
        <Review client={client} text={work.review} onOpen={open} onEnd={endReview} />
      ) : (
        <>
          <Notices notices={view.notices} onOpen={open} />
          <fieldset class="controls" disabled={!client.connected}>
            <Filters view={view} asked={asked} change={change} />
          </fieldset>
          {view.total > 0 && <div class="muted">{view.caption}</div>}
          <div class={classes({ results: true, stacked })}>
            <Lines {...linked}>
              <Texts {...{ view, change, drafts, clicked }} opened={opened.index} onOpen={open} />
            </Lines>
            {hasFlow && <Flow {...linked} />}
          </div>
        </>
      )}
      {client.waiting && !isOpen && (
        <div class="muted" role="status">
          {WAITING}
        </div>
      )}
      {client.error && !isOpen && (
        <div class="notice error" role="alert">
          <b>Error:</b> {client.error}
        </div>
      )}
      <Changes edited={view.editedRows} drafts={draftRows} work={work} onOpen={open} />
      {isOpen && <OpenedText client={client} openings={openings} onClose={close} />}
    </div>
  );
}
