// What the views of an audit and of a comparison share.

import { type Client, WAITING } from "../client";

interface Props {
  client: Client;
  /** The first is the verdict. */
  findings: string[];
  cautions: string[];
}

export function Findings({ client, findings: [verdict, ...findings], cautions }: Props) {
  const note = client.model.get("_note");
  return (
    <div class="report">
      <p class="headline">{verdict}</p>
      <ul>
        {findings.map((finding) => (
          <li key={finding}>{finding}</li>
        ))}
      </ul>
      {cautions.length > 0 && <div class="notice">{cautions.join(" ")}</div>}
      {note && <div class="muted">{note}</div>}
    </div>
  );
}

/** Says that the kernel is slow, or that a request failed. */
export function Trouble({ client }: { client: Client }) {
  if (client.error) {
    return (
      <div class="notice error" role="alert">
        <b>Error:</b> {client.error}
      </div>
    );
  }
  return client.waiting ? (
    <div class="muted" role="status">
      {WAITING}
    </div>
  ) : null;
}
