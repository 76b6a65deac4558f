/**
 * When the focused control is taken away, the focus goes to what held it, and not to the page, where
 * a notebook would read the next key as a command. Returns a function that stops this.
 */
export function keepFocus(root: ShadowRoot): () => void {
  let path: HTMLElement[] = [];
  root.addEventListener("focusin", (event) => {
    path = event.composedPath().filter((node) => node instanceof HTMLElement);
  });
  root.addEventListener("focusout", () =>
    // A browser may report a removal as this event too, so look once that is over.
    setTimeout(() => {
      if (!root.activeElement && path[0]?.isConnected) path = [];
    }),
  );
  const observer = new MutationObserver(() => {
    if (document.activeElement !== document.body) return;
    const nearest = path.find((element) => root.contains(element));
    if (nearest && nearest.tabIndex < 0) nearest.tabIndex = -1;
    nearest?.focus({ preventScroll: true });
  });
  observer.observe(root, { childList: true, subtree: true });
  return () => observer.disconnect();
}
