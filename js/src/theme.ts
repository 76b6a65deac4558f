/** Whether the page behind an element is dark. */
export function isOnDark(element: Element): boolean {
  // VS Code keeps outputs white in its dark themes, and Colab's frames are transparent.
  if (document.body.classList.contains("vscode-dark")) return true;
  if (document.documentElement.getAttribute("theme") === "dark") return true;
  for (let node: Element | null = element; node; node = parentOf(node)) {
    const channels = getComputedStyle(node).backgroundColor.match(/[\d.]+/g) ?? [];
    const [red = 0, green = 0, blue = 0, alpha = 1] = channels.map(Number);
    if (channels.length && alpha > 0.5) return 0.3 * red + 0.59 * green + 0.11 * blue < 128;
  }
  return false;
}

function parentOf(node: Element): Element | null {
  return node.parentElement ?? (node.getRootNode() as ShadowRoot).host ?? null;
}

/** Calls back whenever the page's theme may have changed. Returns a function that stops it. */
export function watchTheme(element: HTMLElement, onChange: () => void): () => void {
  // JupyterLab's theme arrives some time after its attributes change. A transition on the
  // inherited text colour reports the moment that it does.
  element.style.transition = "color 1ms";
  element.addEventListener("transitionend", onChange);
  const attributes = new MutationObserver(onChange);
  for (const node of [document.documentElement, document.body]) {
    attributes.observe(node, { attributes: true });
  }
  // A view is drawn before it joins the page.
  const size = new ResizeObserver(onChange);
  size.observe(element);
  return () => {
    attributes.disconnect();
    size.disconnect();
  };
}
