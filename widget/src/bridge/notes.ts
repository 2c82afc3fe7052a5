import { Tab } from "../client/tab.js";

/**
 * Tab storage that is written only as the page leaves, which spares each call six trips to another process.
 * A page that crashes loses its notes, and its pairing with them.
 */
export class Notes extends Tab {
  #unsaved?: Map<string, unknown>;

  hold(): void {
    this.#unsaved ??= new Map();
  }

  /** Until `hold`, writes go straight through again. */
  save(): void {
    for (const [name, value] of this.#unsaved ?? []) super.set(name, value);
    this.#unsaved = undefined;
  }

  override get<T>(name: string): T | undefined {
    return this.#unsaved?.has(name) ? (this.#unsaved.get(name) as T) : super.get(name);
  }

  override set(name: string, value: unknown): void {
    if (this.#unsaved && value !== undefined) this.#unsaved.set(name, value);
    else {
      this.#unsaved?.delete(name);
      super.set(name, value);
    }
  }
}
