// The static copy that stands below a widget (widgets/saved_copy.py).

import { useEffect, useState } from "preact/hooks";
import type { Model } from "./protocol";

const UPDATE_MS = 3000;

/** The copy shows only where no view is drawn. Returns a function that shows it again. */
export function hideCopy(model: Model): () => void {
  const name = model.get("_copy_class");
  if (!name) return () => {};
  const style = document.head.appendChild(document.createElement("style"));
  style.textContent = `.${name} { display: none }
    .jp-OutputArea-child:has(> .jp-OutputArea-output > .${name}) { display: none }`;
  return () => style.remove();
}

/** Whether the copy misses its updates, as it does in a page that was reloaded. */
export function useCopyIsBehind(model: Model): boolean {
  const [name, version] = [model.get("_copy_class"), model.get("_copy_version")];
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
