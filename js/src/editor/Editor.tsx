import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Client } from "../client";
import { classes } from "../format";
import { Answer } from "./Answer";
import { DiffText, focusNear, Legend } from "./DiffText";
import { Header } from "./Header";
import { More } from "./More";
import { Notices, Printed, Status } from "./Notices";
import { useOrdering } from "./ordering";
import { piecesOf } from "./pieces";
import type { Display } from "./protocol";
import { Ranking } from "./Ranking";
import { type Scene, SceneContext } from "./scene";
import { TextEditor } from "./TextEditor";
import { type Subject, setTyping, typingOf } from "./typing";
import { WordEditor } from "./WordEditor";

function useSceneOf(client: Client): Scene {
  const sent = client.model.get("_view");
  const view = client.connected ? sent : { ...sent, live: null };
  const display = client.model.get("_display");
  const segments = useMemo(() => piecesOf(sent), [sent]);
  const pieces = useMemo(() => segments.flat(), [segments]);
  const [hovered, setHovered] = useState<number[]>([]);
  const { revision } = view;
  const chosen = view.methods.find(({ name, standIn }) => name === display.method && !standIn);
  const shading = chosen ?? view.methods[0];
  const setDisplay = (change: Display) => {
    client.model.set("_display", { ...client.model.get("_display"), ...change });
    client.model.save_changes();
  };
  const link = (linked: number[]) => () => setHovered(linked);
  return {
    client,
    view,
    segments,
    pieces,
    display,
    setDisplay,
    method: shading?.name ?? "",
    stale: shading?.sum === null || client.editing,
    provisional: !!shading?.provisional && !client.editing,
    preview: !sent.live && !!client.model.get("_activity").task,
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
}

/** A view with many texts names the open one as `subject`, and gives that as `key` too. */
export function Editor({ client, subject = "" }: { client: Client; subject?: Subject }) {
  const scene = useSceneOf(client);
  const ordering = useOrdering(scene);
  const { stale, provisional } = scene;
  const { revision, live, texts } = scene.view;
  const [opened, setOpened] = useState<{ piece: number; revision: string } | null>(null);
  const typing = typingOf(client, subject);
  const card = useRef<HTMLDivElement>(null);
  // The word that was opened is gone once the text is cut into other pieces.
  useEffect(() => setOpened((now) => (now?.revision === revision ? now : null)), [revision]);

  const openWord = (piece: number) => {
    // The text is about to change, and its pieces to be numbered anew.
    if (client.editing) return;
    scene.select(piece);
    if (live && !typing) setOpened({ piece, revision });
  };
  const closeWord = (piece: number) => {
    setOpened((now) => (now?.piece === piece ? null : now));
    client.fail("");
    // The new text may be drawn a moment after the reply.
    requestAnimationFrame(() => {
      if (!card.current?.querySelector(".editor")) focusNear(card.current, piece);
    });
  };
  const closeText = () => {
    setTyping(client, subject);
    client.fail("");
    card.current?.querySelector<HTMLElement>(".edit-text")?.focus();
  };
  const editText = () => {
    setOpened(null);
    setTyping(client, subject, typing ?? { texts, base: texts });
    setAsked((times) => times + 1);
  };
  // A box that comes back with its text must not take the focus.
  const [asked, setAsked] = useState(0);
  useLayoutEffect(() => {
    if (asked) card.current?.querySelector("textarea")?.focus();
  }, [asked]);

  return (
    <SceneContext.Provider value={scene}>
      <div ref={card} class={classes({ card: true, explanation: true, stale, provisional })}>
        <div class="upper steady">
          <Header onEditText={editText} />
          {scene.display.more && <More order={ordering.rows.map((row) => row.number)} />}
          <DiffText onOpen={openWord} />
          {live && opened?.revision === revision && (
            <WordEditor key={opened.piece} piece={opened.piece} onClose={closeWord} />
          )}
          {typing && <TextEditor subject={subject} typing={typing} onClose={closeText} />}
          <div class="row status">
            <Status />
            <Legend />
          </div>
          <Notices />
        </div>
        <div class="results">
          <Answer />
          <Ranking ordering={ordering} />
        </div>
        <Printed />
      </div>
    </SceneContext.Provider>
  );
}
