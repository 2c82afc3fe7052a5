/** The page's tools, and the revision that the browser does not keep for us. */

import type { Context, Tool } from "../wire.js";
import { asForm, formFinder } from "./forms.js";
import { getTools, type Handle, modelContext, schemaOf } from "./native.js";

export interface Entry {
  tool: Tool;
  handle: Handle;
  form?: HTMLFormElement;
  /** The definition as JSON. */
  json: string;
  address: string;
  /** The count at which the definition or the address last changed. */
  since: number;
}

/** Full URLs to the tokens that stand for them. It outlives the document, so a reload keeps its token. */
export interface AddressBook {
  read(): Record<string, string> | undefined;
  write(tokens: Record<string, string>): void;
}

export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );

export class Registry {
  entries = new Map<string, Entry>();
  /** For each frame, the token of its address. */
  addresses: Record<string, string> = {};
  readonly #document = randomId();
  readonly #frames = new WeakMap<Window, string>([[window, ""]]);
  #frameCount = 0;
  #count = 0;

  constructor(
    private readonly book: AddressBook,
    private readonly origins: () => string[],
  ) {}

  get revision(): string {
    return `${this.#document}.${this.#count}`;
  }

  /** Raise the revision on every registration change until `signal` aborts. Throws `Unsupported`. */
  watch(onChange: () => void, signal: AbortSignal): void {
    const raise = () => {
      this.#count++;
      onChange();
    };
    this.#count++; // Anything may have happened while nobody watched, as in the back/forward cache.
    modelContext().addEventListener("toolchange", raise, { signal });
    (window as { navigation?: EventTarget }).navigation?.addEventListener("currententrychange", onChange, {
      signal,
    });
  }

  get(name: string, frame = ""): Entry | undefined {
    return this.entries.get(`${frame}/${name}`);
  }

  /** Whether `entry` has had its definition and address ever since `revision`. */
  unchangedSince(entry: Entry, revision: string): boolean {
    return this.isOurs(revision) && Number(revision.split(".")[1]) >= entry.since;
  }

  /** Whether `revision` is one of this document's. */
  isOurs(revision: string): boolean {
    return revision.startsWith(this.#document);
  }

  /** Read the tools afresh. The browser delivers every earlier `toolchange` first. Throws `Unsupported`. */
  async refresh(): Promise<void> {
    const handles = await getTools(this.origins());
    const findForm = formFinder();
    const known = this.book.read() ?? {};
    const tokens: Record<string, string> = {};
    const addresses: Record<string, string> = {};
    const entries = new Map<string, Entry>();
    let changed = false;
    for (const handle of handles) {
      const form = findForm(handle);
      const tool = this.#define(handle, form);
      if (!tool) continue;
      const frame = tool.frame ?? "";
      if (!addresses[frame]) {
        const url = `${location.href} ${addressOf(handle)}`;
        tokens[url] ??= known[url] ?? randomId();
        addresses[frame] = tokens[url];
      }
      const [json, address, old] = [JSON.stringify(tool), addresses[frame], this.get(tool.name, frame)];
      const same = old?.json === json && old.address === address;
      changed ||= !same;
      const since = same ? old.since : this.#count + 1;
      entries.set(`${frame}/${tool.name}`, { tool, handle, form, json, address, since });
    }
    if (changed || entries.size !== this.entries.size) this.#count++;
    // A page that has not registered its tools yet says nothing about its address.
    if (changed) this.book.write(tokens);
    this.entries = entries;
    this.addresses = addresses;
  }

  #define(handle: Handle, form?: HTMLFormElement): Tool | undefined {
    const owner = handle.window ?? window;
    if (!this.#frames.has(owner)) this.#frames.set(owner, `f${++this.#frameCount}`);
    try {
      const tool: Tool = {
        name: handle.name,
        frame: this.#frames.get(owner),
        title: handle.title,
        description: handle.description,
        schema: schemaOf(handle) as Tool["schema"],
        origin: handle.origin === window.origin ? undefined : handle.origin,
        read_only: handle.annotations?.readOnlyHint === true || undefined,
        consequential: !!handle.annotations?.consequentialHint || undefined,
        untrusted: !!handle.annotations?.untrustedContentHint || undefined,
      };
      if (deeperThan(tool.schema, READABLE_DEPTH)) throw "too deep (limit schema_depth)";
      return form ? asForm(tool, form) : tool;
    } catch (error) {
      console.warn(`Pagehand: the tool "${handle.name}" was left out: its schema is invalid: ${error}`);
    }
  }
}

/** The server applies the real limit, but a far deeper schema would keep it from reading the others. */
const READABLE_DEPTH = 200;

function deeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || !value) return false;
  return !depth || Object.values(value).some((child) => deeperThan(child, depth - 1));
}

function addressOf(handle: Handle): string | undefined {
  try {
    return (handle.window ?? window).location.href;
  } catch {
    return handle.origin; // Another origin's address cannot be read.
  }
}

/** Where the visitor is. The query and the fragment can hold secrets, and are left out. */
export function pageContext(state?: string): Context {
  return {
    language: navigator.language,
    time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    title: document.title,
    path: location.pathname,
    state,
  };
}
