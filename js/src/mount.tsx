import { render } from "preact";
import { App } from "./App";
import type { Client } from "./client";
import { keepFocus } from "./focus";
import type { Model } from "./protocol";
import { hideCopy } from "./savedCopy";
import styles from "./styles.css";
import { isOnDark, watchTheme } from "./theme";

/** JupyterLab would read keys pressed on our buttons as cell commands. Only Ctrl+S gets through. */
function suppressShortcuts(host: HTMLElement): void {
  const suppress = () => host.setAttribute("data-lm-suppress-shortcuts", "true");
  suppress();
  host.addEventListener("keydown", ({ ctrlKey, metaKey, key, code }) => {
    if (!(ctrlKey || metaKey) || (key.toLowerCase() !== "s" && code !== "KeyS")) return;
    host.removeAttribute("data-lm-suppress-shortcuts");
    setTimeout(suppress);
  });
}

/** Draws one view inside an element. Returns a function that takes it down. */
export function mount(client: Client, model: Model, el: HTMLElement): () => void {
  const host = el.appendChild(document.createElement("div"));
  suppressShortcuts(host);
  const root = host.attachShadow({ mode: "open" });
  // JupyterLab cancels line breaks inside a cell, and with them Enter in our fields.
  root.addEventListener("beforeinput", (event) => event.stopPropagation());

  const paint = () => {
    const theme = model.get("theme");
    const dark = theme === "auto" ? isOnDark(host) : theme === "dark";
    host.dataset.theme = dark ? "dark" : "light";
  };
  model.on("change:theme", paint);
  const stopWatching = watchTheme(host, paint);
  paint();

  render(
    <>
      <style>{styles + client.kind.styles.join("")}</style>
      <App client={client} />
    </>,
    root,
  );
  const releaseFocus = keepFocus(root);
  const showCopy = hideCopy(model);
  return () => {
    stopWatching();
    releaseFocus();
    showCopy();
    render(null, root);
  };
}
