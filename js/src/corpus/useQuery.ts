import { useRef, useState } from "preact/hooks";
import type { Client } from "../client";
import type { Query } from "../generated/views/corpus/payload";

/**
 * The query with the changes that are still on their way, and a function to change it. Controls
 * show this one, so that a choice made while the kernel is busy builds on those before it.
 */
export function useQuery(client: Client): [Query, (changes: Partial<Query>) => void] {
  const [pending, setPending] = useState<Partial<Query>>({});
  const sent = useRef(0);
  const change = async (changes: Partial<Query>) => {
    const number = ++sent.current;
    setPending((earlier) => ({ ...earlier, ...changes }));
    await client.send({ op: "query", changes });
    // The new view may arrive a moment after the reply.
    requestAnimationFrame(() => number === sent.current && setPending({}));
  };
  return [{ ...client.model.get("_corpus").query, ...pending }, (changes) => void change(changes)];
}
