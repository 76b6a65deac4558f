// An exported page (views/export.py): a view, with the file in place of a kernel.

import { Client } from "./client";
import { mount } from "./mount";
import type { Model, Reply, Request, Traits, ViewKind } from "./protocol";

/** Gives the traits that a request changes. */
type Answer = (request: Request, traits: Traits) => Partial<Traits> | undefined;

/** In a notebook this does nothing. */
export async function onPage<Content>(show: (content: Content) => void): Promise<void> {
  if (!document.documentElement.hasAttribute("data-cfi-page")) return;
  const text = document.getElementById("content")?.textContent ?? "";
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  show(await new Response(stream).json());
}

function modelOf(first: Partial<Traits>, answer?: Answer): Model {
  const traits = {
    theme: "auto",
    _view: {},
    _activity: { working: false, task: null },
    _display: {},
    _note: "",
    ...first,
  } as Traits;
  const events = new EventTarget();
  const emit = (event: string, detail?: Reply) =>
    events.dispatchEvent(new CustomEvent(event, { detail }));
  return {
    get: (name) => traits[name],
    set: (name, value) => Object.assign(traits, { [name]: value }),
    save_changes: () => emit("change:_display"),
    on: (event, listener) =>
      events.addEventListener(event, (emitted) => listener((emitted as CustomEvent).detail)),
    send(request) {
      Object.assign(traits, answer?.(request, traits));
      queueMicrotask(() => emit("msg:custom", { id: request.id }));
    },
  };
}

export function showPage(kind: ViewKind, traits: Partial<Traits>, answer?: Answer): void {
  const model = modelOf(traits, answer);
  const main = document.querySelector("main") as HTMLElement;
  main.replaceChildren();
  mount(new Client(model, kind), model, main);
}
