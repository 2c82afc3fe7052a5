/** How a panel gets along with the page around it. */

/** The host's shortcuts and focus traps must not act on what happens in a panel. */
export function keepKeys(container: HTMLElement, signal: AbortSignal): void {
  for (const type of ["keydown", "keypress", "keyup", "focusin"])
    container.addEventListener(type, (event) => event.stopPropagation(), { signal });
}

/** A host's modal makes the rest of the page inert, so while a card waits under one, the panel is one too. */
export function place(
  panel: HTMLDialogElement,
  root: ShadowRoot,
  opened: boolean,
  card?: string,
  lastCard?: string,
): void {
  if (!card && panel.matches(":modal")) panel.close();
  if (panel.open !== opened) panel.open = opened;
  if (card && card !== lastCard && !panel.matches(":modal")) {
    const { x, y, width, height } = panel.getBoundingClientRect();
    if (!panel.contains(root.elementFromPoint(x + width / 2, y + height / 2))) {
      panel.open = false;
      panel.showModal();
      panel.querySelector<HTMLElement>(".card")?.focus();
    }
  }
}
