import type { AnyWidget } from "@anywidget/types";
import { Client } from "./client";
import { mount } from "./mount";
import type { Traits } from "./protocol";

const widget: AnyWidget<Traits> = () => {
  let client: Client;
  return {
    initialize({ model }) {
      client = new Client(model);
    },
    render: ({ model, el }) => mount(client, model, el),
  };
};

export default widget;
