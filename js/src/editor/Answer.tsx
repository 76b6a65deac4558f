import { useId } from "preact/hooks";
import { Button } from "../controls";
import { classes } from "../format";
import type { ClaimView, Mention } from "../generated/views/explanation/payload";
import { largestScore, scoreOf } from "./pieces";
import { useScene } from "./scene";

const SMALL = 0.1;

/** Why the label flipped, and whether the meaning changed with it. */
export function Answer() {
  const { view } = useScene();
  if (!view.edits.length || !(view.live || view.findings || view.meaning)) return null;
  return (
    <fieldset class="answer steady" aria-label="Summary">
      <Findings />
      <SmallScores />
      <Meaning />
    </fieldset>
  );
}

function Findings() {
  const { client, view } = useScene();
  const { findings, live } = view;
  if (!view.edits.some((edit) => edit.on))
    return <p class="muted">Every change is switched off.</p>;
  const verify = live && !live.verifies && !live.stopped && !findings?.complete && (
    <Button
      class="quiet link"
      enabled={!client.model.get("_activity").task?.asked}
      onClick={() => client.send({ op: "verify" })}
    >
      {findings ? "Verify further" : "Verify on real texts"}
    </Button>
  );
  return (
    <div>
      {live?.verifies && <p class="muted">Trying the changes in turn, on real texts…</p>}
      {findings && (
        <ul>
          {findings.claims.map((claim) => (
            <Claim key={JSON.stringify(claim)} claim={claim} />
          ))}
        </ul>
      )}
      {verify}
    </div>
  );
}

/** An edit as it looks in the text. A screen reader hears its name. */
function Mentioned({ piece, name, sides }: Mention) {
  const { view, pieces, method } = useScene();
  const score = (pieces[piece] && scoreOf(pieces[piece], method)) ?? 0;
  const [old, added] = sides ?? [];
  return (
    <bdi
      class={classes({ mention: true, against: score < 0 })}
      style={{ "--weight": Math.abs(score) / largestScore(view, method) }}
    >
      {!sides && name}
      {sides && !(old && added) && <span class="unseen">{old ? "dropping " : "adding "}</span>}
      {old && <del>{old}</del>}
      {old && added && (
        <>
          {" "}
          <span class="unseen">→ </span>
        </>
      )}
      {added && <ins>{added}</ins>}
    </bdi>
  );
}

function Claim({ claim: { parts, pieces } }: { claim: ClaimView }) {
  const { client, view, linking } = useScene();
  const id = useId();
  const text = parts.map((part, index) =>
    typeof part === "string" ? part : <Mentioned key={index} {...part} />,
  );
  if (!pieces.length) return <li class="aside">{text}</li>;
  if (!view.live) {
    return (
      <li class="claim" {...linking(pieces)}>
        {text}
      </li>
    );
  }
  const { onMouseLeave, ...pointing } = linking(pieces);
  const apply = () => {
    // The sentence is about to go, and will not see the pointer leave.
    onMouseLeave();
    client.send({ op: "only", pieces, revision: view.revision });
  };
  // Named by its words, it would be mistaken for the button of a change that it mentions.
  return (
    <li class="claim" {...{ ...pointing, onMouseLeave }}>
      <button
        type="button"
        aria-label="Apply just these changes"
        aria-describedby={id}
        title="Click to apply just these changes"
        onClick={apply}
      >
        <span id={id}>{text}</span>
      </button>
    </li>
  );
}

function SmallScores() {
  const { client, view, method, stale } = useScene();
  const isSmall = view.output === "probability" && largestScore(view, method) < SMALL;
  if (!view.live || view.flipped || stale || !isSmall) return null;
  return (
    <p class="muted">
      The probability barely moves, so the scores are small.{" "}
      <Button class="quiet link" onClick={() => client.send({ op: "output", output: "logit" })}>
        Score the logit
      </Button>
    </p>
  );
}

function Meaning() {
  const { client, view } = useScene();
  const { live, confirmed, flipped } = view;
  const isAsking = live?.hasJudge && view.stale && !live.stopped;
  const failure = live?.hasJudge && live.judgeFailed && "The judge gave no answer.";
  const words = view.meaning || failure || (isAsking && "Asking the judge…");
  if (!words) return null;
  const tone = { real: flipped && confirmed, trick: flipped && confirmed === false };
  return (
    <div class={classes({ meaning: true, ...tone })}>
      <p aria-live="polite">{words}</p>
      {failure && (
        <Button class="quiet link" onClick={() => client.send({ op: "judge" })}>
          Ask the judge again
        </Button>
      )}
      {live && (
        <div class="group muted">
          Your verdict <VerdictButtons />
        </div>
      )}
    </div>
  );
}

export function VerdictButtons() {
  const { client, view } = useScene();
  const option = (verdict: boolean, title: string) => (
    <Button
      pressed={view.verdict === verdict}
      onClick={() =>
        client.send({ op: "verdict", verdict: view.verdict === verdict ? null : verdict })
      }
    >
      {title}
    </Button>
  );
  return (
    <fieldset class="choice" aria-label="Your verdict">
      {option(true, "Meaning changed")}
      {option(false, "Same meaning")}
    </fieldset>
  );
}
