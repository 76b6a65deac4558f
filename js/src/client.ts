import type { AnyModel } from "@anywidget/types";
import type { Reply, Request, Traits } from "./protocol";

interface Pending {
  id: string;
  request: Request;
  settle: (reply: Reply) => void;
}

const PATIENCE_MS = 1500;
/** Of these, only the latest matters. */
const REPLACEABLE = new Set<Request["op"]>(["suggest", "target", "cancel", "query"]);
const KEEP_SCORES = new Set<Request["op"]>(["advance", "suggest", "lock", "query", "csv"]);

/**
 * Talks to the kernel for all views of one widget, one request at a time. While the kernel has
 * work left, it asks for slice after slice, and the user's own requests go in between.
 */
export class Client {
  error = "";
  waiting = false;
  private queue: Pending[] = [];
  private inFlight: Pending | null = null;
  private timer = 0;
  private sent = 0;
  // Every page that shows the widget hears every reply.
  private readonly prefix = Math.random().toString(36).slice(2);
  private readonly views = new Set<() => void>();

  constructor(readonly model: AnyModel<Traits>) {
    model.on("msg:custom", (reply: Reply) => this.receive(reply));
    for (const trait of ["theme", "_view", "_activity", "_display", "_corpus", "_opened"]) {
      model.on(`change:${trait}`, () => this.refresh());
    }
  }

  /** Whether one of the user's edits has yet to be answered. */
  get editing(): boolean {
    return [this.inFlight, ...this.queue].some(
      (pending) => pending && !KEEP_SCORES.has(pending.request.op),
    );
  }

  attach(redraw: () => void): () => void {
    this.views.add(redraw);
    this.refresh();
    return () => this.views.delete(redraw);
  }

  /** Resolves to whether the request succeeded. If not, `error` says why. */
  async send(request: Request): Promise<boolean> {
    return (await this.ask(request)).error === undefined;
  }

  ask(request: Request): Promise<Reply> {
    const old = this.queue.find((pending) => pending.request.op === request.op);
    if (old && REPLACEABLE.has(request.op)) {
      this.queue.splice(this.queue.indexOf(old), 1);
      old.settle({ id: old.id, error: "Overtaken by a later request." });
      if (old.request.op === "query" && request.op === "query") {
        request.changes = { ...old.request.changes, ...request.changes };
      }
    }
    this.error = "";
    return new Promise((settle) => {
      this.queue.push(this.pending(request, settle));
      this.refresh();
    });
  }

  private pending(request: Request, settle: Pending["settle"] = () => {}): Pending {
    return { id: `${this.prefix}-${this.sent++}`, request, settle };
  }

  private receive(reply: Reply): void {
    if (!this.inFlight || reply.id !== this.inFlight.id) return;
    clearTimeout(this.timer);
    this.inFlight.settle(reply);
    this.error = reply.error ?? this.error;
    this.inFlight = null;
    this.waiting = false;
    this.refresh();
  }

  private refresh(): void {
    if (!this.inFlight) {
      const hasWork = this.views.size > 0 && this.model.get("_activity").working;
      this.inFlight = this.queue.shift() ?? (hasWork ? this.pending({ op: "advance" }) : null);
      if (this.inFlight) {
        this.model.send({ ...this.inFlight.request, id: this.inFlight.id });
        // A busy kernel answers late, so this is a notice and not a time-out.
        this.timer = setTimeout(() => {
          this.waiting = true;
          this.refresh();
        }, PATIENCE_MS);
      }
    }
    for (const redraw of this.views) redraw();
  }
}
