// What all views share with the kernel. A view adds its own traits and requests by extending
// `Traits` and `Requests` from its folder, as corpus/protocol.ts does.

import type { ComponentType } from "preact";
import type { Client } from "./client";
import type { Activity, Advance } from "./generated/widgets/editor/requests";

export interface Traits {
  theme: "auto" | "light" | "dark";
  _activity: Activity;
  /** The id of the request that the kernel last began. */
  _heard?: string;
  /** The widget's id in Jupyter. */
  _id?: string;
  /** The static copy that stands below the widget, once it is displayed. */
  _copy?: { version?: number; data?: Record<string, string> };
  /** Only an exported page has this: what the file holds. */
  _note?: string;
}

export interface Requests {
  client: Advance;
}

export type Request = Requests[keyof Requests];

export interface Reply {
  id: string;
  /** Empty if the user interrupted the request. */
  error?: string;
  content?: string | null;
}

/** The part of anywidget's model that we use, and that an exported page imitates. */
export interface Model {
  get<Name extends keyof Traits>(name: Name): Traits[Name];
  set<Name extends keyof Traits>(name: Name, value: Traits[Name]): void;
  save_changes(): void;
  on(event: string, listener: (reply: Reply) => void): void;
  send(request: Request & { id: string }): void;
}

/** All that a widget or a page needs to know of one kind of view. */
export interface ViewKind {
  Root: ComponentType<{ client: Client }>;
  /** They follow the shared styles. */
  styles: string[];
  /** A change in one of these redraws the view. */
  traits: (keyof Traits)[];
  /** Requests that leave the editor's scores as they are. */
  keepScores: Request["op"][];
  /** Requests of which only the latest matters. */
  replaceable: Request["op"][];
  /** Lets a replacing request carry over something of the one that it replaces. */
  merge?(earlier: Request, later: Request): Request;
}
