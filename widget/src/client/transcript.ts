/** The transcript, as a fold over the conversation's events. An item is replaced, never changed. */

import type { Asked, Ended, Event, Result } from "../wire.js";

export interface MessageItem {
  kind: "message";
  id: string;
  text: string;
  /** The server has not recorded it yet. */
  pending?: boolean;
}

export interface AnswerItem {
  kind: "answer";
  id: string;
  /** Markdown. */
  text: string;
  streaming?: boolean;
}

export interface CallItem {
  kind: "call";
  id: string;
  name: string;
  frame: string;
  title: string;
  /** What will run or did run, the visitor's edit included. */
  arguments: Record<string, unknown>;
  edited?: boolean;
  /** `form` means that a filled-in form waits for the visitor's own submit. */
  state: "queued" | "asking" | "approved" | "running" | "form" | Result["status"];
  /** The open card, while the state is `asking`. */
  card?: Asked;
  /** The start of the result, which the server shortens for display. */
  result?: string;
  sentAt?: number;
  seconds?: number;
}

/** A turn that ended without a final answer. */
export interface EndItem {
  kind: "end";
  id: string;
  reason: Exclude<Ended["reason"], "done">;
  detail: string;
}

export type Item = MessageItem | AnswerItem | CallItem | EndItem;

export class Transcript {
  readonly items: Item[] = [];
  /** Calls that were sent and have no result, with the revision that they were sent at. */
  readonly awaited = new Map<string, string>();
  /** Whether a turn is open. */
  busy = false;
  /** How many times a turn has ended. */
  ends = 0;
  /** Text of the step under way. */
  partial = "";
  readonly #positions = new Map<string, number>();
  /** How many items a retry leaves. */
  #kept = 0;
  #answers = 0;

  /** The id that the step under way has while it streams, and keeps afterwards. */
  get answerId(): string {
    return `answer-${this.#answers}`;
  }

  has(id: string): boolean {
    return this.#positions.has(id);
  }

  apply(event: Event): void {
    switch (event.type) {
      case "message":
        this.#add({ kind: "message", id: event.id, text: event.text });
        this.busy = true;
        this.#kept = this.items.length;
        return;
      case "step":
        this.#answer(event.text);
        for (const { id, name, frame = "", title, arguments: input = {} } of event.calls ?? [])
          this.#add({
            kind: "call",
            id,
            name,
            frame,
            title: title || name,
            arguments: input,
            state: "queued",
          });
        if (event.calls) this.#kept = this.items.length;
        return;
      case "ended":
        this.#answer(event.partial);
        if (event.reason !== "done")
          this.#add({
            kind: "end",
            id: `end-${this.ends}`,
            reason: event.reason,
            detail: event.detail ?? "",
          });
        this.busy = false;
        this.ends++;
        return;
      case "retried":
        this.items.length = this.#kept;
        this.busy = true;
        return;
      case "located":
      case "claimed":
        return;
      default:
        this.#advance(event);
    }
  }

  #advance(event: Extract<Event, { call: string }>): void {
    const position = this.#positions.get(event.call) as number;
    const item = { ...(this.items[position] as CallItem), card: undefined } as CallItem;
    this.items[position] = item;
    this.awaited.delete(event.call);
    item.state = "queued";
    if (event.type === "asked") Object.assign(item, { state: "asking", card: event });
    if (event.type === "edited") Object.assign(item, { arguments: event.arguments, edited: true });
    if (event.type === "decided" && event.approved) item.state = "approved";
    if (event.type === "returned") item.sentAt = undefined;
    if (event.type === "sent") {
      Object.assign(item, { state: event.deadline === null ? "form" : "running", sentAt: event.at });
      this.awaited.set(event.call, event.revision);
    }
    if (event.type === "result")
      Object.assign(item, {
        state: event.status,
        result: event.content ?? "",
        seconds: item.sentAt && event.at - item.sentAt,
      });
  }

  #answer(text = ""): void {
    if (text.trim()) this.#add({ kind: "answer", id: this.answerId, text });
    this.#answers++;
    this.partial = "";
  }

  #add(item: Item): void {
    this.#positions.set(item.id, this.items.push(item) - 1);
  }
}
