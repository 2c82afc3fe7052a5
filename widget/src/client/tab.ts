/** What this tab remembers across page loads. Reads go to storage each time: another page may have written. */

export class Tab {
  /** Stands in where storage is blocked or full. */
  readonly #memory = new Map<string, unknown>();
  readonly #prefix: string;

  constructor(scope: string) {
    this.#prefix = `pagehand ${scope} `;
  }

  get<T>(name: string): T | undefined {
    if (this.#memory.has(name)) return this.#memory.get(name) as T;
    try {
      return JSON.parse(sessionStorage.getItem(this.#prefix + name) ?? "null") ?? undefined;
    } catch {
      return undefined;
    }
  }

  /** `undefined` forgets the name. */
  set(name: string, value: unknown): void {
    try {
      if (value === undefined) sessionStorage.removeItem(this.#prefix + name);
      else sessionStorage.setItem(this.#prefix + name, JSON.stringify(value));
      this.#memory.delete(name);
    } catch {
      this.#memory.set(name, value);
    }
  }
}
