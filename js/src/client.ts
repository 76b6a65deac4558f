import type { Model, Reply, Request, ViewKind } from "./protocol";

interface Pending {
  id: string;
  request: Request;
  settle: (reply: Reply) => void;
}

export const WAITING = "Waiting for the kernel…";

const PATIENCE_MS = 1500;
const SILENCE_MS = 20_000;

const unanswered = (id: string): Reply => ({ id, error: "The kernel is gone." });

/**
 * Talks to the kernel for all views of one widget, one request at a time. While the kernel has
 * work left, it asks for slice after slice, and the user's own requests go in between.
 */
export class Client {
  error = "";
  connected = true;
  private queue: Pending[] = [];
  private inFlight: Pending | null = null;
  private waited = 0;
  private timers: number[] = [];
  private sent = 0;
  // Every page that shows the widget hears every reply.
  private readonly prefix = Math.random().toString(36).slice(2);
  private readonly views = new Set<() => void>();

  constructor(
    readonly model: Model,
    readonly kind: ViewKind,
  ) {
    model.on("msg:custom", (reply: Reply) => this.receive(reply));
    // Jupyter's widget manager sends this when the kernel restarts.
    model.on("comm_live_update", () => this.disconnect());
    for (const trait of ["theme", "_activity", "_heard", "_copy", ...kind.traits]) {
      model.on(`change:${trait}`, () => this.refresh());
    }
  }

  /** Whether a reply is late. A slice of work that the kernel has begun shows its progress instead. */
  get waiting(): boolean {
    return this.waited >= PATIENCE_MS && !(this.heard && this.inFlight?.request.op === "advance");
  }

  /** Whether the kernel may be gone: not every host reports a restart. */
  get silent(): boolean {
    return this.waited >= SILENCE_MS && !this.heard;
  }

  private get heard(): boolean {
    return this.model.get("_heard") === this.inFlight?.id;
  }

  /** Whether one of the user's edits has yet to be answered. */
  get editing(): boolean {
    const harmless = ["advance", ...this.kind.keepScores];
    return [this.inFlight, ...this.queue].some(
      (pending) => pending && !harmless.includes(pending.request.op),
    );
  }

  /** Whether there is a kernel to draw figures and write tables. */
  get makesFiles(): boolean {
    return this.connected && this.model.get("_note") === undefined;
  }

  fail(error: string): void {
    this.error = error;
    this.refresh();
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
    if (!this.connected) return Promise.resolve(unanswered(""));
    const old = this.queue.find((pending) => pending.request.op === request.op);
    if (old && this.kind.replaceable.includes(request.op)) {
      this.queue.splice(this.queue.indexOf(old), 1);
      old.settle({ id: old.id, error: "Overtaken by a later request." });
      request = this.kind.merge?.(old.request, request) ?? request;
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

  /** A kernel that is gone answers nothing, so what waits for it is given up. */
  private disconnect(): void {
    this.stopWaiting();
    for (const pending of [this.inFlight, ...this.queue]) pending?.settle(unanswered(pending.id));
    this.connected = false;
    this.inFlight = null;
    this.queue = [];
    this.error = "";
    this.refresh();
  }

  private receive(reply: Reply): void {
    if (!this.inFlight || reply.id !== this.inFlight.id) return;
    this.stopWaiting();
    this.inFlight.settle(reply);
    this.error = reply.error ?? this.error;
    this.inFlight = null;
    this.refresh();
  }

  private stopWaiting(): void {
    for (const timer of this.timers) clearTimeout(timer);
    this.waited = 0;
  }

  /** Sends the next request, if it may, and redraws every view. */
  refresh(): void {
    if (!this.inFlight && this.connected) {
      const hasWork = this.views.size > 0 && this.model.get("_activity").working;
      this.inFlight = this.queue.shift() ?? (hasWork ? this.pending({ op: "advance" }) : null);
      if (this.inFlight) this.dispatch(this.inFlight);
    }
    for (const redraw of this.views) redraw();
  }

  private dispatch({ id, request }: Pending): void {
    // A busy kernel answers late, so these are notices and not time-outs.
    this.timers = [PATIENCE_MS, SILENCE_MS].map((wait) =>
      setTimeout(() => {
        this.waited = wait;
        this.refresh();
      }, wait),
    );
    try {
      this.model.send({ ...request, id });
    } catch {
      // The first sign of a kernel that was shut down.
      this.disconnect();
    }
  }
}
