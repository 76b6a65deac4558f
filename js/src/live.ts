import type { AnyWidget } from "@anywidget/types";
import { Client } from "./client";
import { type Manager, mendJupyter } from "./jupyter";
import { mount } from "./mount";
import type { Traits, ViewKind } from "./protocol";

/** The module that anywidget loads for one kind of view. */
export function widgetOf(kind: ViewKind): AnyWidget<Pick<Traits, keyof Traits>> {
  return () => {
    let client: Client;
    return {
      initialize({ model }) {
        client = new Client(model, kind);
        mendJupyter(model, model.widget_manager as unknown as Manager).catch(console.debug);
      },
      render: ({ model, el }) => mount(client, model, el),
    };
  };
}
