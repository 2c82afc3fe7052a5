/** The page's end of the gate: it offers the catalog, checks each order once more, and runs it at most once. */

import { execute, SUBMITTED } from "../webmcp/execute.js";
import { otherValues } from "../webmcp/forms.js";
import { Departure, effects, structuredData } from "../webmcp/lifecycle.js";
import { type Entry, pageContext, Registry } from "../webmcp/registry.js";
import type { Offer, Order, Outcome } from "../wire.js";
import type { Link } from "./link.js";
import type { Tab } from "./tab.js";

/** Registration changes come in bursts, and one replacement is two of them. */
const BURST_MS = 50;
/** The server keeps no more, and would refuse an offer that was far larger. */
const STATE_BYTES = 16_000;

export interface PageOptions {
  /** Other origins whose frames' tools may be used. */
  frameOrigins?: string[];
  /** Gives state for the model to know, as text or as anything that converts to JSON. */
  context?: () => unknown;
}

/** What this tab knows of an order. The outcome is null until it starts, and absent while it runs. */
interface Note {
  revision: string;
  outcome?: Outcome | null;
}

export class Hand {
  readonly registry: Registry;
  /** Report a read-only call without waiting for the page to draw, where no step follows from the result. */
  hasty = false;
  readonly #departure = new Departure();
  readonly #running = new Map<string, AbortController>();
  /** Calls that this connection asked about. A second report would pass for the answer to a later order. */
  readonly #owed = new Set<string>();
  /** For each call, the revision and the arguments that the visitor said yes to in this document. */
  readonly #approved = new Map<string, string>();
  #offered?: { page: string; tools: string };
  #ready?: Promise<void>;
  #burst?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly options: PageOptions,
    private readonly tab: Tab,
    private readonly link: Link,
    private readonly onChange: () => void,
  ) {
    this.registry = new Registry(
      { read: () => tab.get("addresses"), write: (tokens) => tab.set("addresses", tokens) },
      () => options.frameOrigins ?? [],
    );
  }

  /** Follow the page until `signal` aborts. Throws `Unsupported`. */
  async watch(signal: AbortSignal): Promise<void> {
    this.#departure.watch(signal);
    this.registry.watch(() => {
      this.#burst ??= setTimeout(() => {
        this.#burst = undefined;
        void this.offer();
      }, BURST_MS);
    }, signal);
    await this.registry.refresh();
  }

  /** A new connection knows nothing. It is offered the page once `ready` resolves. */
  connected(ready: Promise<void>): void {
    this.#offered = undefined;
    this.#owed.clear();
    this.#ready = ready;
  }

  disconnected(): void {
    this.#ready = undefined;
  }

  /** Bring the server up to date with the page. False if the connection changed meanwhile. */
  async offer(): Promise<boolean> {
    const ready = this.#ready;
    if (!ready) return false;
    await ready;
    await this.registry.refresh();
    this.onChange();
    if (ready !== this.#ready) return false;
    const { revision, addresses, entries } = this.registry;
    const offer: Offer = { type: "offer", revision, addresses, context: pageContext(this.#state()) };
    const kept = fitting([...entries.values()], this.link.grant?.catalog_bytes ?? 0);
    const now = { page: JSON.stringify(offer), tools: kept.map(({ json }) => json).join() };
    if (now.tools !== this.#offered?.tools) offer.tools = kept.map(({ tool }) => tool);
    if (offer.tools || now.page !== this.#offered?.page) this.link.send(offer);
    this.#offered = now;
    return true;
  }

  /** Note the visitor's yes, and return the revision that it was given at. */
  approve(call: string, input: object): string {
    this.#approved.set(call, this.registry.revision + JSON.stringify(input));
    return this.registry.revision;
  }

  /** What a form tool will submit besides `input`. */
  formValues(name: string, frame: string, input: object): [string, string][] {
    const form = this.registry.get(name, frame)?.form;
    return form ? otherValues(form, input) : [];
  }

  async run(order: Order): Promise<void> {
    const { call, revision } = order;
    this.#owed.add(call);
    if (this.#running.has(call)) return;
    const earlier = this.#note(call);
    if (earlier && earlier.outcome !== null) return this.recall(call);
    const stop = new AbortController();
    this.#running.set(call, stop);
    this.tab.set("calls", [...this.#calls().filter((each) => each !== call), call]);
    this.#save(call, { revision, outcome: null });
    await this.#departure.pending;
    await this.registry.refresh();
    // From this check to the handler's start, nothing yields.
    const entry = this.registry.get(order.name, order.frame);
    let hasty = false;
    if (
      entry &&
      this.#note(call) &&
      !stop.signal.aborted &&
      !this.#departure.pending &&
      this.#allows(order, entry)
    ) {
      this.#approved.delete(call);
      this.#save(call, { revision });
      const outcome = await this.#execute(entry, order, stop);
      // A call that was settled meanwhile, as in a page back from the back/forward cache, stays settled.
      if (this.#note(call)) this.#save(call, { revision, outcome });
      hasty = this.hasty && !!entry.tool.read_only;
      if (!hasty) await effects();
      await this.#departure.pending;
    }
    this.#running.delete(call);
    // With no change announced, the last offer stands, and the result need not wait for another.
    if ((hasty && this.#ready && !this.#burst) || (await this.offer())) this.#report(call);
  }

  /** Answer for a call that was sent earlier. One that is still running answers when it ends. */
  async recall(call: string): Promise<void> {
    this.#owed.add(call);
    if (!this.#running.has(call) && (await this.offer())) this.#report(call);
  }

  cancel(call: string): void {
    this.#running.get(call)?.abort();
  }

  /** Forget all but the calls that the server still waits for, each at the revision that it was sent at. */
  keep(awaited: ReadonlyMap<string, string>): void {
    for (const call of this.#calls()) if (awaited.get(call) !== this.#note(call)?.revision) this.forget(call);
  }

  forget(call: string): void {
    const others = this.#calls().filter((each) => each !== call);
    this.tab.set("calls", others);
    this.#save(call, undefined);
    this.#owed.delete(call);
    this.cancel(call);
  }

  #allows(order: Order, entry: Entry): boolean {
    const { tool } = entry;
    if (tool.withheld?.some((name) => Object.hasOwn(order.arguments, name))) return false;
    if (order.basis === "approval") {
      const yes = this.registry.revision + JSON.stringify(order.arguments);
      return order.revision === this.registry.revision && this.#approved.get(order.call) === yes;
    }
    const harmless = !!tool.read_only && !tool.consequential;
    return (harmless || order.basis === "policy") && this.registry.unchangedSince(entry, order.revision);
  }

  async #execute(entry: Entry, order: Order, stop: AbortController): Promise<Outcome> {
    const { call_seconds = 0, result_bytes = 0 } = this.link.grant ?? {};
    let deadline: ReturnType<typeof setTimeout> | undefined;
    // The server sets no deadline while a form waits for the visitor, so this one starts at its submit.
    const outcome = await execute(entry, order.arguments, stop.signal, () => {
      deadline = setTimeout(() => stop.abort(), call_seconds * 1000);
    });
    clearTimeout(deadline);
    return { ...outcome, content: cut(outcome.content ?? "", result_bytes) };
  }

  #report(call: string): void {
    if (!this.#owed.delete(call)) return;
    const note = this.#note(call);
    let outcome = note?.outcome;
    if (outcome === undefined)
      outcome = { status: "unknown", content: "The page was left before it answered." };
    const elsewhere = note && !this.registry.isOurs(note.revision);
    const data = elsewhere && outcome?.content === SUBMITTED && structuredData();
    if (data) {
      const content = cut(
        `${SUBMITTED} The new page's JSON-LD:\n${data}`,
        this.link.grant?.result_bytes ?? 0,
      );
      outcome = { status: "ok", content };
    }
    this.link.send({ type: "report", id: call, outcome });
  }

  #state(): string | undefined {
    try {
      const state = this.options.context?.() ?? "";
      return cut(typeof state === "string" ? state : JSON.stringify(state), STATE_BYTES);
    } catch (error) {
      reportError(error);
    }
  }

  #calls(): string[] {
    return this.tab.get("calls") ?? [];
  }

  #note(call: string): Note | undefined {
    return this.tab.get(`call ${call}`);
  }

  #save(call: string, note?: Note): void {
    this.tab.set(`call ${call}`, note);
  }
}

const encoder = new TextEncoder();

function cut(text: string, size: number): string {
  if (text.length * 3 <= size) return text;
  const bytes = encoder.encode(text);
  if (bytes.length <= size) return text;
  const marker = `\n[cut: the whole was ${bytes.length} bytes]`;
  // Streaming holds back a character that the cut split.
  return (
    new TextDecoder().decode(bytes.subarray(0, Math.max(0, size - marker.length)), { stream: true }) + marker
  );
}

const warned = new Set<string>();

/** The entries that fit in `size` bytes. The largest are left out first. */
function fitting(entries: Entry[], size: number): Entry[] {
  if (entries.reduce((sum, { json }) => sum + json.length * 3, 0) <= size) return entries;
  let room = size;
  const over = entries
    .toSorted((a, b) => a.json.length - b.json.length)
    .filter(({ json }) => {
      room -= encoder.encode(json).length;
      return room < 0;
    });
  for (const { tool } of over.filter(({ tool }) => !warned.has(tool.name))) {
    warned.add(tool.name);
    console.warn(
      `Pagehand: the tool "${tool.name}" was left out: a catalog holds ${size} bytes (limit catalog_bytes)`,
    );
  }
  return entries.filter((entry) => !over.includes(entry));
}
