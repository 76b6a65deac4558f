// Mends what JupyterLab and anywidget get wrong on a slow or a reloaded page. All that reaches past
// anywidget's own interface is here, and does nothing in a host that lacks these parts.

import type { Model } from "./protocol";

type Data = Record<string, unknown>;

/** Of @jupyterlab/outputarea's IOutputAreaModel. */
interface Outputs {
  length: number;
  get(index: number): { data: Data; toJSON(): object };
  set(index: number, output: object): void;
}

/** Of @jupyter-widgets/base's WidgetModel. */
interface WidgetModel {
  views: object;
  comm: { on_msg(listener: (message: object) => unknown): void; send(data: object): void };
  _handle_comm_msg?(message: object): Promise<void>;
}

export interface Manager {
  get_model(id: string): Promise<WidgetModel>;
  context?: { model: { cells: Iterable<{ outputs?: Outputs }> } };
}

const VIEW = "application/vnd.jupyter.widget-view+json";
/** JupyterLab looks for a widget's model for two seconds. */
const LOOKING_MS = 2500;

export async function mendJupyter(model: Model, manager?: Manager): Promise<void> {
  const id = model.get("_id");
  if (!id || !manager) return;
  model.on("change:_copy", () => writeCopy(model, manager));
  writeCopy(model, manager);
  const widget = await manager.get_model(id);
  setTimeout(() => drawIfGivenUp(widget, id, manager), LOOKING_MS);
  await hearAgain(widget);
}

/** Replaces each output of the notebook for which `change` gives data. */
function changeOutputs(manager: Manager, change: (data: Data) => Data | false): void {
  for (const { outputs } of manager.context?.model.cells ?? []) {
    for (let index = 0; outputs && index < outputs.length; index++) {
      const output = outputs.get(index);
      const data = change(output.data);
      if (data) outputs.set(index, { ...output.toJSON(), data });
    }
  }
}

/** JupyterLab sends a display's updates only to cells that were run since the page was loaded. */
function writeCopy(model: Model, manager: Manager): void {
  const copy = model.get("_copy")?.data;
  if (!copy) return;
  const opening = `<div class="cfi-copy-${model.get("_id")} `;
  changeOutputs(manager, ({ "text/html": html }) => {
    return String(html).startsWith(opening) && html !== copy["text/html"] && copy;
  });
}

/** If the model comes during JupyterLab's last wait for it, the output reads "model not found". */
function drawIfGivenUp(widget: WidgetModel, id: string, manager: Manager): void {
  if (!widget.views || Object.keys(widget.views).length) return;
  changeOutputs(manager, (data) => (data[VIEW] as Data | undefined)?.model_id === id && data);
}

/**
 * If a widget's module takes over two seconds to load, anywidget draws it but rejects every message
 * from the kernel for good. They then go to ipywidgets' own handler, and the state is sent again.
 */
async function hearAgain(widget: WidgetModel): Promise<void> {
  try {
    await widget._handle_comm_msg?.({ content: { data: {} } });
  } catch {
    const ipywidgets = Object.getPrototypeOf(Object.getPrototypeOf(widget));
    widget.comm.on_msg((message) => ipywidgets._handle_comm_msg.call(widget, message));
    widget.comm.send({ method: "request_state" });
  }
}
