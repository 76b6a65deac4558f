import { useMemo, useRef, useState } from "preact/hooks";
import type { Client } from "../client";
import { Downloads } from "../Downloads";
import { classes } from "../format";
import { StepsChart, TopEditsChart } from "./Charts";
import { DiffText, focusNear, Legend } from "./DiffText";
import { Header } from "./Header";
import { Notices, Status } from "./Notices";
import { piecesOf } from "./pieces";
import type { Display } from "./protocol";
import { Ranking, Totals } from "./Ranking";
import { type Scene, SceneContext } from "./scene";
import { TextEditor } from "./TextEditor";
import { MoreMethods, SearchTools, Toolbar } from "./Toolbar";
import { WordEditor } from "./WordEditor";

export function Editor({ client }: { client: Client }) {
  const sent = client.model.get("_view");
  const view = client.connected ? sent : { ...sent, live: null };
  const display = client.model.get("_display");
  const segments = useMemo(() => piecesOf(sent), [sent]);
  const pieces = useMemo(() => segments.flat(), [segments]);
  const [hovered, setHovered] = useState<number[]>([]);
  const [opened, setOpened] = useState<{ piece: number; revision: string } | null>(null);
  const [rewriting, setRewriting] = useState(false);
  const card = useRef<HTMLDivElement>(null);

  const { revision } = view;
  const setDisplay = (change: Display) => {
    client.model.set("_display", { ...client.model.get("_display"), ...change });
    client.model.save_changes();
  };
  const link = (linked: number[]) => () => setHovered(linked);
  const scene: Scene = {
    client,
    view,
    segments,
    pieces,
    display,
    setDisplay,
    method: (view.methods.find((m) => m.name === display.method) ?? view.methods[0])?.name ?? "",
    stale: view.stale || client.editing,
    selected: display.selected?.revision === revision ? display.selected.piece : undefined,
    select: (piece) => setDisplay({ selected: piece === undefined ? null : { piece, revision } }),
    hovered,
    linking: (linked) => ({
      onMouseEnter: link(linked),
      onFocusIn: link(linked),
      onMouseLeave: link([]),
      onFocusOut: link([]),
    }),
    sendFor: (piece, request) => client.send({ ...request, piece, revision }),
  };

  const openWord = (piece: number) => {
    // The text is about to change, and its pieces to be numbered anew.
    if (client.editing) return;
    scene.select(piece);
    if (view.live && !rewriting) setOpened({ piece, revision });
  };
  const closeWord = (piece: number) => {
    setOpened((now) => (now?.piece === piece ? null : now));
    // The new text may be drawn a moment after the reply.
    requestAnimationFrame(() => {
      if (!card.current?.querySelector(".editor")) focusNear(card.current, piece);
    });
  };
  const closeText = () => {
    setRewriting(false);
    card.current?.querySelector<HTMLElement>(".edit-text")?.focus();
  };
  const editText = () => {
    setOpened(null);
    setRewriting(true);
  };

  return (
    <SceneContext.Provider value={scene}>
      <div ref={card} class={classes({ card: true, stale: scene.stale })}>
        <Header />
        <DiffText onOpen={openWord} />
        {opened && (
          <WordEditor key={`${opened.revision} ${opened.piece}`} {...opened} onClose={closeWord} />
        )}
        {rewriting && <TextEditor onClose={closeText} />}
        <div class="row">
          <Legend />
          <Toolbar onEditText={editText} />
        </div>
        <div class="row">
          <Status />
          <SearchTools />
        </div>
        <Notices />
        <div class="results">
          <div class="ranking">
            <Ranking />
            <Totals />
            <MoreMethods />
          </div>
          <div class="charts">
            <TopEditsChart />
            <StepsChart />
          </div>
        </div>
        <Downloads
          client={client}
          enabled={!scene.stale}
          figure={["diff", { op: "diff", method: scene.method }]}
          table={["ranking", { op: "ranking" }]}
        />
      </div>
    </SceneContext.Provider>
  );
}
