/**
 * Keeps a box under the pointer: until the pointer or the focus leaves it, the `.steady` parts of
 * its card that stand above it keep their heights.
 */
export function holdInPlace(box: HTMLElement | null): void {
  if (!box?.matches(":hover")) return;
  const { top } = box.getBoundingClientRect();
  const above = [...(box.closest(".card")?.querySelectorAll<HTMLElement>(".steady") ?? [])]
    .map((part) => ({ style: part.style, frame: part.getBoundingClientRect() }))
    .filter(({ frame }) => frame.bottom <= top);
  for (const { style, frame } of above) {
    style.cssText = `height: ${frame.height}px; overflow-y: auto`;
  }
  const listening = new AbortController();
  const release = () => {
    for (const { style } of above) style.cssText = "";
    listening.abort();
  };
  box.addEventListener("mouseleave", release, { signal: listening.signal });
  box.addEventListener(
    "focusout",
    ({ relatedTarget }) => {
      if (relatedTarget instanceof Node && !box.contains(relatedTarget)) release();
    },
    { signal: listening.signal },
  );
}
