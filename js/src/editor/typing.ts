// What stands in the box under `Edit text`. It is kept with the widget and not with the box, so that
// it outlives closing a text or opening another.

import type { Client } from "../client";

export interface Typing {
  texts: string[];
  /** The counterfactual that they were typed over. */
  base: string[];
}

/** Which of its texts a view has in the editor, such as a row's index. */
export type Subject = number | string;

const boxes = new WeakMap<Client, Map<Subject, Typing>>();

export const same = (a: string[], b: string[]) => a.every((text, index) => text === b[index]);

/** Undefined while the box is closed. */
export function typingOf(client: Client, subject: Subject): Typing | undefined {
  return boxes.get(client)?.get(subject);
}

/** With no `typing`, the box closes. */
export function setTyping(client: Client, subject: Subject, typing?: Typing): void {
  const open = boxes.get(client) ?? new Map();
  if (typing) open.set(subject, typing);
  else open.delete(subject);
  boxes.set(client, open);
  client.refresh();
}

/** The texts with typed words that are not applied yet. */
export function typedSubjects(client: Client): Subject[] {
  const open = [...(boxes.get(client) ?? [])];
  return open.filter(([, { texts, base }]) => !same(texts, base)).map(([subject]) => subject);
}

/** For the text that is open. Resolves to false if the words were refused, and then they stay. */
export async function applyTyping(client: Client, subject: Subject): Promise<boolean> {
  const typing = typingOf(client, subject);
  if (typing && !(await client.send({ op: "rewrite", ...typing }))) return false;
  setTyping(client, subject);
  return true;
}
