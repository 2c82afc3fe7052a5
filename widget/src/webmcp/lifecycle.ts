/** When a document is ready to be read: it has loaded, drawn, and is not on its way out. */

const LATE_TOOLS_MS = 1200;
const SLOW_LOAD_MS = 5000;
const FRAME_MS = 100;
/** A download or an empty response abandons a navigation with no event. */
const SILENT_NAVIGATION_MS = 10_000;

const delay = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Resolves once tools registered up to a second after load are there. */
export async function lateTools(): Promise<void> {
  if (document.readyState !== "complete")
    await Promise.race([new Promise((resolve) => addEventListener("load", resolve)), delay(SLOW_LOAD_MS)]);
  const timing = performance.getEntriesByType("navigation")[0] as PerformanceNavigationTiming | undefined;
  const sinceLoad = timing?.loadEventEnd ? performance.now() - timing.loadEventEnd : 0;
  if (sinceLoad < LATE_TOOLS_MS) await delay(LATE_TOOLS_MS - sinceLoad);
}

/** Resolves after a framework has rendered and run its effects. A hidden tab draws no frames. */
export function effects(): Promise<unknown> {
  const drawn = new Promise((resolve) =>
    requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(resolve))),
  );
  return Promise.race([drawn, delay(FRAME_MS)]);
}

/** Follows navigations to another document. */
export class Departure {
  /** Set while one is under way. It resolves if the navigation is abandoned. */
  pending?: Promise<void>;
  #abandon?: () => void;

  watch(signal: AbortSignal): void {
    this.#abandon?.();
    const navigation = (window as { navigation?: EventTarget }).navigation;
    addEventListener("beforeunload", () => this.#begin(), { signal });
    const onNavigate = (event: Event) => {
      const { destination, downloadRequest } = event as NavigateEvent;
      if (!destination.sameDocument && downloadRequest === null) this.#begin();
    };
    navigation?.addEventListener("navigate", onNavigate, { signal });
    // A router that intercepts the navigation keeps the document.
    for (const type of ["navigateerror", "navigatesuccess"])
      navigation?.addEventListener(type, () => this.#abandon?.(), { signal });
  }

  #begin(): void {
    this.pending ??= new Promise((resolve) => {
      const abandon = () => {
        clearTimeout(timer);
        this.pending = this.#abandon = undefined;
        resolve();
      };
      const timer = setTimeout(abandon, SILENT_NAVIGATION_MS);
      this.#abandon = abandon;
    });
  }
}

/** The document's JSON-LD, which is how a page answers a form that navigated to it. */
export function structuredData(): string {
  const blocks = document.querySelectorAll('script[type="application/ld+json"]');
  return Array.from(blocks, (block) => block.textContent?.trim()).join("\n");
}
