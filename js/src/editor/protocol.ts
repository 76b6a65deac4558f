import type { EditorView } from "../generated/views/explanation/payload";
import type { EditorRequest, PieceRequest } from "../generated/widgets/editor/requests";

declare module "../protocol" {
  interface Traits {
    /** In a widget that holds an editor, it is empty until a text is opened. */
    _view: EditorView;
    _display: Display;
    /** What the `on_rescore` callbacks last printed. */
    _printed?: string;
  }
  interface Requests {
    editor: EditorRequest;
  }
}

/** The browser's own choices. The kernel only keeps them. */
export interface Display {
  more?: boolean;
  generator?: number;
  sideBySide?: boolean;
  method?: string;
  sort?: { column: string; descending: boolean };
  selected?: { piece: number; revision: string } | null;
}

/** A request on a piece, before the piece is named. */
export type PieceAction<R = PieceRequest> = R extends unknown
  ? Omit<R, "piece" | "revision">
  : never;
