// The script of an exported page (sharing/page.py): the widget, with a file in place of a kernel.

import { Client } from "../client";
import { mount } from "../mount";
import type { Model, Reply, Traits, View } from "../protocol";
import { type Archive, browse } from "./archive";

interface Content {
  view?: View;
  method?: string;
  archive?: Archive;
}

async function unpacked(text: string): Promise<Content> {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function modelOf({ view, method, archive }: Content): Model {
  const traits: Traits = {
    theme: "auto",
    _view: view ?? ({} as View),
    _activity: { working: false, task: null },
    _display: { method },
    _corpus: archive && browse(archive, archive.view, {}),
    _note: archive?.note ?? "",
  };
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
      if (archive && traits._corpus && request.op === "query") {
        traits._corpus = browse(archive, traits._corpus, request.changes);
      } else if (archive && request.op === "open") {
        const text = archive.texts[request.index ?? -1];
        Object.assign(traits, { _view: text?.view ?? {}, _opened: text?.opened });
      }
      queueMicrotask(() => emit("msg:custom", { id: request.id }));
    },
  };
}

const model = modelOf(await unpacked(document.getElementById("content")?.textContent ?? ""));
const main = document.querySelector("main") as HTMLElement;
main.replaceChildren();
mount(new Client(model), model, main);
