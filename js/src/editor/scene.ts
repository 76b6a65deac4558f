import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Client } from "../client";
import type { EditorView } from "../generated/views/explanation/payload";
import type { Piece } from "./pieces";
import type { Display, PieceAction } from "./protocol";

/** What the linked parts of one view share. */
export interface Scene {
  client: Client;
  view: EditorView;
  segments: Piece[][];
  pieces: Piece[];
  display: Display;
  setDisplay(change: Display): void;
  /** The method that shades the text. */
  method: string;
  /** Whether that method has yet to finish on this text. */
  stale: boolean;
  /** Whether it has a first estimate meanwhile. */
  provisional: boolean;
  /** Whether `show` is still scoring, and will put the editor in this view's place. */
  preview: boolean;
  selected: number | undefined;
  select(piece: number | undefined): void;
  hovered: number[];
  /** Props that highlight these pieces everywhere while an element is pointed at or focused. */
  linking(
    pieces: number[],
  ): Record<`on${"MouseEnter" | "MouseLeave" | `Focus${"In" | "Out"}`}`, () => void>;
  sendFor(piece: number, request: PieceAction): Promise<boolean>;
}

/** The word for scores that are not final, if they are not. */
export function caveatOf({ stale, provisional }: Scene): string {
  if (provisional) return "provisional";
  return stale ? "stale" : "";
}

export const SceneContext = createContext<Scene | null>(null);

export function useScene(): Scene {
  return useContext(SceneContext) as Scene;
}
