import { useEffect, useRef, useState } from "preact/hooks";
import { reveal } from "../controls";
import { classes, roughly, signed, visible } from "../format";
import { largestScore, nameOf, type Piece, scoreOf } from "./pieces";
import { caveatOf, useScene } from "./scene";

type Side = "both" | "original" | "edited";

const STOPS = "[role=button]";

function stopsIn(root: Element | null): HTMLElement[] {
  return [...(root?.querySelectorAll<HTMLElement>(`.diff ${STOPS}`) ?? [])];
}

export function focusNear(root: Element | null, piece: number): void {
  const stops = stopsIn(root);
  (stops.find((stop) => Number(stop.dataset.piece) >= piece) ?? stops.at(-1))?.focus();
}

/** Left and right go word by word, up and down change by change. */
function stopAfterKey(key: string, from: HTMLElement, stops: HTMLElement[]) {
  const at = stops.indexOf(from);
  const forward = getComputedStyle(from).direction === "rtl" ? -1 : 1;
  const isChange = (stop: HTMLElement) => stop.classList.contains("change");
  const targets: Record<string, HTMLElement | undefined> = {
    ArrowRight: stops[at + forward],
    ArrowLeft: stops[at - forward],
    ArrowDown: stops.slice(at + 1).find(isChange),
    ArrowUp: stops.slice(0, at).reverse().find(isChange),
    Home: stops[0],
    End: stops.at(-1),
  };
  return key in targets ? (targets[key] ?? from) : null;
}

export function DiffText({ onOpen }: { onOpen: (piece: number) => void }) {
  const scene = useScene();
  const { view, pieces, selected, method } = scene;
  const box = useRef<HTMLFieldSetElement>(null);
  const [focused, setFocused] = useState("");
  useEffect(() => reveal(box.current, ".selected"), [selected]);

  const isStop = (piece?: Piece) => piece?.edit || (view.live && piece?.kind === "word");
  // The whole text is one tab stop, or a long review would be a trap for the keyboard.
  const lastFocused = pieces.find((piece) => piece.key === focused);
  const tabStop = [lastFocused, pieces.find((p) => p.edit), ...pieces].find(isStop);
  const largest = largestScore(view, method);
  const locked = new Set(view.live?.locked.map((word) => word.toLowerCase()));

  const onKeyDown = (event: KeyboardEvent) => {
    const from = event.target as HTMLElement;
    const opens = event.key === "Enter" || event.key === " ";
    const next = stopAfterKey(event.key, from, stopsIn(box.current));
    if (!from.matches(STOPS) || (!opens && !next)) return;
    event.preventDefault();
    event.stopPropagation();
    if (opens) from.click();
    else next?.focus();
  };

  const draw = (piece: Piece, side: Side) => {
    const { number, edit } = piece;
    const text = side === "original" ? piece.original : piece.edited;
    if (piece.kind === "space") return side === "both" ? text || piece.original : text;
    if (!edit && (side === "original" || !view.live)) return text;
    const score = scoreOf(piece, method);
    const isLocked = locked.has(piece.original.toLowerCase());
    const notes = [
      score !== undefined && `score ${signed(score, 3, largest)}`,
      score !== undefined && caveatOf(scene),
      edit && !edit.on && "switched off",
      edit?.unread && "not read by the model",
      isLocked && "locked",
    ];
    // A <button> cannot wrap with the line, and would break the order of right-to-left text.
    const asButton = side !== "original" && {
      role: "button" as const,
      tabIndex: piece === tabStop ? 0 : -1,
      "aria-label": edit && nameOf(piece),
      "aria-disabled": scene.client.editing || scene.preview || undefined,
      "data-piece": number,
      onFocus: () => setFocused(piece.key),
    };
    return (
      <span
        key={piece.key}
        class={classes({
          word: !edit,
          change: edit,
          against: (score ?? 0) < 0,
          unscored: edit && score === undefined,
          off: edit && !edit.on,
          locked: isLocked,
          selected: number === selected,
          hovered: scene.hovered.includes(number),
        })}
        style={edit && { "--weight": Math.abs(score ?? 0) / largest }}
        title={notes.filter(Boolean).join(", ") || undefined}
        {...{ ...asButton, ...(edit && scene.linking([number])), onClick: () => onOpen(number) }}
      >
        {edit ? <Change {...{ piece, side, score, largest }} /> : text}
      </span>
    );
  };

  const sides: Side[] = scene.display.sideBySide ? ["original", "edited"] : ["both"];
  return (
    <fieldset
      ref={box}
      class={classes({ diff: true, columns: sides.length > 1 })}
      aria-label="The text and its changes. Arrow keys move between words."
      onKeyDown={onKeyDown}
    >
      {sides.map((side) => (
        <div key={side}>
          {side !== "both" && (
            <div class="muted">{side === "original" ? "Original" : "Counterfactual"}</div>
          )}
          {scene.segments.map((segment, index) => (
            <p key={index} dir="auto">
              {segment.map((piece) => draw(piece, side))}
            </p>
          ))}
        </div>
      ))}
    </fieldset>
  );
}

interface ChangeProps {
  piece: Piece;
  side: Side;
  score?: number;
  largest: number;
}

function Change({ piece, side, score, largest }: ChangeProps) {
  const showsOld = side === "both" ? piece.original !== "" : side === "original";
  const showsNew = side === "both" ? piece.edited !== "" : side === "edited";
  let tag = score === undefined ? "…" : signed(score, 2, largest);
  if (useScene().provisional) tag = roughly(tag);
  if (piece.edit?.unread) tag = "not read";
  if (!piece.edit?.on) tag = "off";
  return (
    <>
      {showsOld && <del>{visible(piece.original)}</del>}
      {showsOld && showsNew && " "}
      {showsNew && <ins>{visible(piece.edited)}</ins>}
      {side !== "original" && <small dir="ltr">{tag}</small>}
    </>
  );
}

export function Legend() {
  const { view } = useScene();
  return (
    <div class="legend muted">
      − against <span class="scale" /> + toward <bdi>{view.target}</bdi>
    </div>
  );
}
