/** What the visitor did that the server has not recorded yet. It is sent again on each new connection. */

import type { Decide, Edit, Retry, Say, Stop } from "../wire.js";
import type { Tab } from "./tab.js";
import type { Transcript } from "./transcript.js";

export type Action = Say | Decide | Edit | Stop | Retry;

interface Entry {
  action: Action;
  /** How many turns had ended, which tells whether a stop or a retry is still meant. */
  ends: number;
}

export class Outbox {
  #entries: Entry[] = [];
  #sent = new WeakSet<Entry>();

  constructor(private readonly tab: Tab) {}

  get actions(): Action[] {
    return this.#entries.map(({ action }) => action);
  }

  /** For a new connection of the same visitor: take up all that is stored, as not yet sent. */
  restore(): void {
    this.#entries = this.tab.get("outbox") ?? [];
    this.#sent = new WeakSet();
  }

  /** Put everything out of sight until `restore`. */
  hide(): void {
    this.#entries = [];
  }

  /** Drop what was stored for another visitor, and keep what was done since it was hidden. */
  disown(): void {
    this.#set(this.#entries);
  }

  add(action: Action, { ends }: Transcript): void {
    const entry = { action, ends };
    this.#entries.push(entry);
    this.tab.set("outbox", [...(this.tab.get<Entry[]>("outbox") ?? []), entry]);
  }

  /** The actions that this connection has not carried, which then count as sent. */
  take(): Action[] {
    const fresh = this.#entries.filter((entry) => !this.#sent.has(entry));
    for (const entry of fresh) this.#sent.add(entry);
    return fresh.map(({ action }) => action);
  }

  /** Drop the action with this id, and return it. */
  remove(id: string): Action | undefined {
    const found = this.#entries.find(({ action }) => "id" in action && action.id === id);
    this.#set(this.#entries.filter((entry) => entry !== found));
    return found?.action;
  }

  clear(): void {
    this.#set([]);
  }

  /** Drop what the transcript shows to be recorded, or too late. */
  prune(transcript: Transcript): void {
    if (!this.#entries.length) return;
    let starting = false;
    const wanted = ({ action, ends }: Entry): boolean => {
      switch (action.type) {
        case "say":
          starting ||= !transcript.has(action.id);
          return !transcript.has(action.id);
        case "stop":
          return starting || (transcript.busy && ends === transcript.ends);
        case "retry":
          starting = !transcript.busy && ends === transcript.ends;
          return starting;
        default:
          return transcript.items.some((item) => item.kind === "call" && item.card?.card === action.id);
      }
    };
    this.#set(this.#entries.filter(wanted));
  }

  #set(entries: Entry[]): void {
    this.#entries = entries;
    this.tab.set("outbox", entries.length ? entries : undefined);
  }
}
