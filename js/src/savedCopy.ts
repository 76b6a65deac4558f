// The static copy that stands below a widget (widgets/base.py).

import { useEffect, useState } from "preact/hooks";
import type { Model } from "./protocol";

const UPDATE_MS = 3000;

const classOf = (model: Model) => `cfi-copy-${model.get("_id")}`;

/** The copy shows only where no view is drawn. Returns a function that shows it again. */
export function hideCopy(model: Model): () => void {
  if (!model.get("_id")) return () => {};
  const name = classOf(model);
  const style = document.head.appendChild(document.createElement("style"));
  style.textContent = `.${name} { display: none }
    .jp-OutputArea-child:has(> .jp-OutputArea-output > .${name}) { display: none }`;
  return () => style.remove();
}

/** Whether the copy misses its updates, as it does after a reload where jupyter.ts cannot help. */
export function useCopyIsBehind(model: Model): boolean {
  const [name, version] = [classOf(model), model.get("_copy")?.version];
  const [isBehind, setBehind] = useState(false);
  useEffect(() => {
    if (!version) return;
    const timer = setInterval(() => {
      const copies = [...document.querySelectorAll(`.${name}`)];
      const isCurrent = copies.some((copy) => copy.classList.contains(`cfi-version-${version}`));
      setBehind(copies.length > 0 && !isCurrent);
    }, UPDATE_MS);
    return () => clearInterval(timer);
  }, [version]);
  return isBehind;
}
