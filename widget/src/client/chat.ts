/** A conversation with the assistant, with no interface of its own. */

import { lateTools } from "../webmcp/lifecycle.js";
import { Unsupported } from "../webmcp/native.js";
import { randomId } from "../webmcp/registry.js";
import type { Bye, Event, Grant, Hello, Outbound, Refusal, Welcome } from "../wire.js";
import { Hand, type PageOptions } from "./hand.js";
import { type Access, Link } from "./link.js";
import { type Action, Outbox } from "./outbox.js";
import type { ChatState } from "./state.js";
import { Tab } from "./tab.js";
import { type CallItem, type Item, Transcript } from "./transcript.js";

/** Read each time that they are needed, so all but `endpoint` may be changed later. */
export interface ChatOptions extends Access, PageOptions {}

export class Chat {
  state: ChatState = {
    status: "closed",
    items: [],
    busy: false,
    answering: [],
    revision: "",
    draft: "",
    scripted: false,
  };
  readonly #tab: Tab;
  readonly #link: Link;
  readonly #hand: Hand;
  readonly #outbox: Outbox;
  readonly #listeners = new Set<(state: ChatState, events: Event[]) => void>();
  #transcript = new Transcript();
  #life?: AbortController;
  #peek = false;
  /** Whether the state holds anything of a visitor whom the server has named. */
  #shown = false;

  constructor(readonly options: ChatOptions) {
    this.#tab = new Tab(options.endpoint);
    this.#outbox = new Outbox(this.#tab);
    this.#link = new Link(options, this.#tab, {
      hello: (grant) => this.#hello(grant),
      receive: (messages) => this.#receive(messages),
      dropped: () => this.#offline({ status: "reconnecting" }),
      refused: (detail, signedOut) => {
        if (signedOut) this.#hide();
        else console.error(`Pagehand: ${detail}`);
        this.#offline({ status: "refused", problem: { kind: signedOut ? "signed-out" : "setup", detail } });
      },
    });
    this.#hand = new Hand(options, this.#tab, this.#link, () => {
      if (this.state.revision === this.#hand.registry.revision) return;
      this.#update();
      if (this.state.abilities) void this.survey();
    });
  }

  /** `events` are the ones just recorded; a reload's are not told again. Returns the way to unsubscribe. */
  subscribe(listener: (state: ChatState, events: Event[]) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Connect. If connected, check that the visitor is still the same one. */
  async connect(): Promise<void> {
    if (this.state.status === "refused") return this.#open();
    if (this.#life) return this.#link.renew();
    this.#life = new AbortController();
    const { signal } = this.#life;
    // A page clears this mark as it leaves, so one that finds it set is a copy of a tab that is still open.
    this.#peek = !!this.#tab.get("held");
    this.#tab.set("held", true);
    if (this.#peek) {
      this.#outbox.clear();
      this.#hand.keep(new Map()); // The other tab may since have started a call that these notes deny.
    }
    if (this.#peek || !this.#tab.get("id")) this.#tab.set("id", randomId());
    addEventListener("pagehide", () => this.#suspend(), { signal });
    addEventListener("online", () => this.state.status === "reconnecting" && this.#link.open(), { signal });
    this.#update({ status: "connecting", problem: undefined });
    try {
      await this.#hand.watch(signal);
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      this.close();
      if (error.why === "absent")
        console.warn("Pagehand: start Chrome with --enable-features=WebMCP, or add @mcp-b/webmcp-polyfill.");
      return this.#update({ status: "unsupported", problem: { kind: error.why, detail: error.message } });
    }
    if (!signal.aborted) await this.#link.open();
  }

  /** Disconnect. A turn that is open waits on the server. */
  close(): void {
    if (this.#life && !this.#peek) this.#tab.set("held", undefined);
    this.#life?.abort();
    this.#life = undefined;
    this.#link.close();
    this.#offline({ status: "closed" });
  }

  /** Send a message. It ends a turn that is under way, and declines its cards. */
  send(text: string): void {
    if (!text.trim()) return;
    if (!this.#life || this.state.status === "refused") void this.connect();
    if (text === this.state.draft) this.setDraft("");
    this.#act({ type: "say", id: randomId(), text });
  }

  setDraft(draft: string): void {
    this.#tab.set("draft", draft || undefined);
    this.#update({ draft });
  }

  approve(call: CallItem): void {
    if (!this.#answerable(call)) return;
    const revision = this.#hand.approve(call.id, call.arguments);
    this.#act({ type: "decide", id: call.card.card, approved: true, revision });
  }

  deny(call: CallItem): void {
    if (!this.#answerable(call)) return;
    this.#act({ type: "decide", id: call.card.card, approved: false, revision: this.state.revision });
  }

  /** Replace a card's arguments. The server validates them and opens a new card, or sets `problem`. */
  edit(call: CallItem, input: Record<string, unknown>): void {
    if (this.#answerable(call)) this.#act({ type: "edit", id: call.card.card, arguments: input });
  }

  /** What a form will submit besides the call's arguments, as it stands now. */
  formValues(call: CallItem): [name: string, value: string][] {
    return this.#hand.formValues(call.name, call.frame, call.arguments);
  }

  stop(): void {
    // The handler hears at once, also while the server is out of reach.
    for (const call of this.#transcript.awaited.keys()) this.#hand.cancel(call);
    if (this.state.busy) this.#act({ type: "stop" });
  }

  /** Repeat the last model request: after an error, a stop or the step limit, or for another answer. */
  retry(): void {
    if (!this.state.busy) this.#act({ type: "retry", id: randomId() });
  }

  /** Switch to an earlier conversation, or with no id to a new one. A turn that is under way stops. */
  switchTo(conversation: string = randomId()): void {
    if (this.#transcript.busy) this.#link.send({ type: "stop" });
    this.#outbox.clear();
    this.#tab.set("conversation", conversation);
    this.#transcript = new Transcript();
    this.#hand.keep(this.#transcript.awaited);
    this.takeOver();
  }

  /** Bring the conversation here from the tab that has it. */
  takeOver(): void {
    this.#peek = false;
    if (this.#life) void this.#open();
  }

  /** Fill `state.conversations`. */
  browse(): void {
    this.#update({ conversations: this.state.conversations ?? [] });
    this.#link.send({ type: "browse" });
  }

  delete(conversation: string): void {
    this.#link.send({ type: "delete", id: conversation });
  }

  /** Fill `state.abilities`. */
  async survey(): Promise<void> {
    this.state.abilities ??= [];
    if (await this.#hand.offer()) this.#link.send({ type: "survey" });
  }

  #open(): Promise<void> {
    this.#offline({ status: "connecting", problem: undefined });
    return this.#link.open();
  }

  #suspend(): void {
    this.close();
    // Back from the back/forward cache, someone else may be signed in.
    this.#hide();
    addEventListener("pageshow", () => this.connect(), { once: true });
  }

  /** Show nothing of the visitor until the server has said who they are. */
  #hide(): void {
    this.#transcript = new Transcript();
    this.#outbox.hide();
    this.#shown = false;
    this.#update({ draft: "", conversations: undefined, abilities: undefined });
  }

  #offline(changes: Partial<ChatState>): void {
    this.#hand.disconnected();
    this.#update(changes);
  }

  #hello({ ticket, visitor }: Grant): Hello {
    const earlier = this.#tab.get("visitor");
    if (earlier && earlier !== visitor) {
      // With nothing of the earlier visitor on show, whatever was typed since is the new one's.
      if (this.#shown) this.#hide();
      this.#tab.set("conversation", undefined);
      this.#tab.set("draft", this.state.draft || undefined);
      this.#outbox.disown();
      this.#hand.keep(this.#transcript.awaited);
    }
    this.#shown = true;
    this.#outbox.restore();
    this.#tab.set("visitor", visitor);
    const conversation = this.#tab.get<string>("conversation") ?? randomId();
    this.#tab.set("conversation", conversation);
    this.#update({ draft: this.#tab.get("draft") ?? "" });
    return { type: "hello", ticket, conversation, tab: this.#tab.get("id") as string, peek: this.#peek };
  }

  #answerable(call: CallItem): call is CallItem & Required<Pick<CallItem, "card">> {
    return !!call.card && !this.state.answering.includes(call.card.card);
  }

  #act(action: Action): void {
    if (this.#peek) this.takeOver();
    this.#outbox.add(action, this.#transcript);
    this.#update(this.state.problem?.kind === "refused" ? { problem: undefined } : {});
    void this.#flush();
  }

  async #flush(): Promise<void> {
    await this.#link.verified;
    if (!(await this.#hand.offer())) return;
    const most = this.#link.grant?.message_chars ?? 0;
    for (const action of this.#outbox.take()) {
      // A huge paste would close the socket before the server could refuse it by name.
      if (action.type === "say" && action.text.length > 2 * most) {
        const reason = `A message can have ${most.toLocaleString("en")} characters (limit message_chars).`;
        this.#refused({ type: "refusal", id: action.id, reason });
      } else this.#link.send(action);
    }
  }

  #receive(messages: Outbound[]): void {
    const events = messages.flatMap((message) => (message.type === "recorded" ? message.events : []));
    if (events.some((event) => event.type === "ended" && event.reason === "error"))
      console.error("Pagehand: the model failed. Check its key and name; the server's log says why.");
    for (const message of messages) this.#handle(message);
    this.#update({}, events);
  }

  #handle(message: Outbound): unknown {
    switch (message.type) {
      case "welcome":
        return this.#welcome(message);
      case "recorded":
        return this.#record(message.events);
      case "delta":
        this.#transcript.partial += message.text;
        return;
      case "run":
        void this.#hand.run(message.order);
        // The order crossed a stop that the server has not seen yet, so it goes back unstarted.
        if (this.#outbox.actions.some(({ type }) => type === "stop")) this.#hand.cancel(message.order.call);
        return;
      case "recall":
        return this.#hand.recall(message.call);
      case "cancel":
        return this.#hand.cancel(message.call);
      case "conversations":
        return this.#update({ conversations: message.conversations });
      case "abilities":
        return this.#update({ abilities: message.abilities });
      case "refusal":
        return this.#refused(message);
      case "notice":
        return console.warn(`Pagehand: ${message.text}`);
      case "bye":
        return this.#bye(message);
    }
  }

  #welcome({ conversation, events, scripted }: Welcome): void {
    this.#tab.set("conversation", conversation);
    this.#transcript = new Transcript();
    this.#record(events);
    this.#update({ status: "ready", problem: undefined, conversation, scripted });
    if (this.#peek) return;
    this.#hand.connected(this.#transcript.busy ? lateTools() : Promise.resolve());
    void this.#flush();
    if (this.state.conversations) this.browse();
    if (this.state.abilities) void this.survey();
  }

  #record(events: Event[]): void {
    for (const event of events) this.#transcript.apply(event);
    this.#outbox.prune(this.#transcript);
    this.#hand.keep(this.#transcript.awaited);
  }

  #refused({ id = "", reason }: Refusal): void {
    const action = this.#outbox.remove(id);
    this.#outbox.prune(this.#transcript); // A stop may have been meant for that message alone.
    this.#giveBack(action);
    if (!action || action.type === "decide") console.warn(`Pagehand: ${reason}`);
    else
      this.#update({
        problem: { kind: "refused", detail: reason, card: action.type === "edit" ? id : undefined },
      });
  }

  /** Return a message that was not recorded to the composer. */
  #giveBack(action?: Action): void {
    if (action?.type === "say") this.setDraft(`${action.text}\n${this.state.draft}`.trim());
  }

  /** For any other cause, the link comes back by itself once the server has closed it. */
  #bye({ cause, reason = "" }: Bye): void {
    // Tabs copied while the chat was closed share an id, and would tell each other to restart for ever.
    if (cause === "restart") this.#tab.set("id", randomId());
    if (cause === "store") this.#update({ problem: { kind: "store", detail: reason } });
    if (cause === "protocol" || cause === "setup") console.error(`Pagehand: ${reason}`);
    if (cause === "setup") {
      this.#link.close();
      this.#offline({ status: "refused", problem: { kind: "setup", detail: reason } });
    }
    if (cause === "deleted" || (cause === "elsewhere" && !this.#transcript.items.length)) this.switchTo();
    else if (cause === "elsewhere") {
      this.#peek = true;
      this.#link.close();
      for (const action of this.#outbox.actions.reverse()) this.#giveBack(action);
      this.#outbox.clear();
      this.#transcript.partial = "";
      this.#offline({ status: "elsewhere" });
    }
  }

  #update(changes: Partial<ChatState> = {}, events: Event[] = []): void {
    const transcript = this.#transcript;
    const items: Item[] = [...transcript.items];
    const answering: string[] = [];
    let busy = transcript.busy;
    if (transcript.partial)
      items.push({ kind: "answer", id: transcript.answerId, text: transcript.partial, streaming: true });
    for (const action of this.#outbox.actions) {
      if (action.type === "say")
        items.push({ kind: "message", id: action.id, text: action.text, pending: true });
      if (action.type === "decide" || action.type === "edit") answering.push(action.id);
      busy ||= action.type === "say" || action.type === "retry";
    }
    this.state = {
      ...this.state,
      items,
      busy,
      answering,
      revision: this.#hand.registry.revision,
      ...changes,
    };
    for (const listener of this.#listeners) listener(this.state, events);
  }
}
