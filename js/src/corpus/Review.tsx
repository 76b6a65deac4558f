import { useEffect, useRef } from "preact/hooks";
import type { Client } from "../client";
import { Button } from "../controls";
import type { Reviewed } from "../generated/views/corpus/payload";
import { Change } from "./Change";

const JUDGED = {
  changed: "The judge reads it as changed.",
  same: "The judge reads it as the same.",
  unknown: "",
};

interface Props {
  client: Client;
  text: Reviewed;
  onOpen: (index: number) => void;
  onEnd: () => void;
}

/** One text at a time, for a person to say whether its meaning changed. */
export function Review({ client, text, onOpen, onEnd }: Props) {
  const panel = useRef<HTMLFieldSetElement>(null);
  const isMarking = useRef(false);
  useEffect(() => {
    // After a reload the user is elsewhere.
    if ((panel.current?.getRootNode() as ShadowRoot | undefined)?.activeElement) {
      panel.current?.focus();
    }
  }, []);

  // A key that comes before the next text is drawn would mark one that nobody has read.
  const mark = async (verdict: boolean | null) => {
    if (isMarking.current) return;
    isMarking.current = true;
    await client.send({ op: "mark", index: text.index, verdict });
    isMarking.current = false;
  };
  const step = (by: number) => client.send({ op: "step", by });
  const keys: Record<string, () => unknown> = {
    c: () => mark(true),
    s: () => mark(false),
    u: () => mark(null),
    arrowleft: () => step(-1),
    arrowright: () => step(1),
    escape: onEnd,
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const action = keys[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) action();
  };
  const { place, total, marked, verdict } = text;

  return (
    <fieldset ref={panel} class="review" aria-label="Review" tabIndex={-1} onKeyDown={onKeyDown}>
      <div class="row">
        <span>
          Would a reader call the original <b dir="auto">{text.source}</b>, and the edited text{" "}
          <b dir="auto">{text.target}</b>?
        </span>
        <span class="muted" role="status">
          Text {place + 1} of {total}, row <bdi>{text.row}</bdi> ·{" "}
          {marked === total ? "all" : marked} marked
        </span>
      </div>
      <div class="row">
        <div class="group">
          <Button pressed={verdict === true} onClick={() => mark(true)}>
            Meaning changed <Key name="C" />
          </Button>
          <Button pressed={verdict === false} onClick={() => mark(false)}>
            Same meaning <Key name="S" />
          </Button>
          <Button enabled={verdict !== null} onClick={() => mark(null)}>
            Unmark <Key name="U" />
          </Button>
          <span class="muted">{JUDGED[text.judged]}</span>
        </div>
        <div class="group">
          <Button enabled={place > 0} onClick={() => step(-1)}>
            Previous <Key name="←" />
          </Button>
          <Button enabled={place + 1 < total} onClick={() => step(1)}>
            Next <Key name="→" />
          </Button>
          <Button onClick={() => onOpen(text.index)}>Open text</Button>
        </div>
      </div>
      <div aria-live="polite">
        {text.segments.map((runs, segment) => (
          <p key={segment} class="reviewed" dir="auto">
            {runs.map(([old, now], i) =>
              old === null ? now : <Change key={i} old={old} replacement={now} score={0.2} />,
            )}
          </p>
        ))}
      </div>
    </fieldset>
  );
}

function Key({ name }: { name: string }) {
  return <kbd>{name}</kbd>;
}
