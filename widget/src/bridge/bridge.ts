/** A tab's pairing with MCP clients, with no interface of its own. */

import { Hand, type PageOptions } from "../client/hand.js";
import { type Access, Link, requestTicket, TicketRefused } from "../client/link.js";
import type { Problem } from "../client/state.js";
import { Tab } from "../client/tab.js";
import { type CallItem, Transcript } from "../client/transcript.js";
import { lateTools } from "../webmcp/lifecycle.js";
import { Unsupported } from "../webmcp/native.js";
import type { ClientToken, Outbound, PairingReply, PairingRequest } from "../wire.js";
import { Notes } from "./notes.js";

const KEPT_CALLS = 5;
const REQUEST_MS = 15_000;

/** Each call is a conversation of its own. */
interface Entry {
  client: string;
  transcript: Transcript;
  /** The card whose answer is on its way. */
  answered?: string;
}

export type ClientCall = CallItem & { client: string; answering: boolean };

export class Bridge {
  status: "unpaired" | "connecting" | "connected" | "reconnecting" = "unpaired";
  problem?: { kind: Problem["kind"] | "mcpEnded" | "mcpUnreachable"; detail?: string };
  label = "";
  /** Set once the server has said that the visitor is signed in. */
  clients?: ClientToken[];
  onChange = () => {};
  readonly #tab: Tab;
  readonly #notes: Notes;
  readonly #link: Link;
  readonly #hand: Hand;
  readonly #entries = new Map<string, Entry>();
  #life?: AbortController;
  #displaced = 0;

  constructor(readonly options: Access & PageOptions) {
    this.#tab = new Tab(`${options.endpoint} mcp`);
    this.#notes = new Notes(`${options.endpoint} mcp`);
    this.#link = new Link(options, this.#tab, {
      hello: ({ ticket }) => ({ type: "attach", ticket, credential: this.#credential }),
      receive: (messages) => {
        for (const message of messages) this.#handle(message);
        this.onChange();
      },
      dropped: () => this.#offline("reconnecting"),
      refused: (detail, signedOut) => this.#forget({ kind: signedOut ? "signed-out" : "setup", detail }),
    });
    this.#hand = new Hand(options, this.#notes, this.#link, () => this.onChange());
    this.#hand.hasty = true;
  }

  get calls(): ClientCall[] {
    return [...this.#entries.values()].flatMap(({ client, transcript, answered }) =>
      (transcript.items as CallItem[]).map((call) => ({
        ...call,
        client,
        answering: !!answered && answered === call.card?.card,
      })),
    );
  }

  get revision(): string {
    return this.#hand.registry.revision;
  }

  /** Connect if this tab is paired. If connected, check that the visitor is still the same one. */
  async connect(): Promise<void> {
    if (this.#life) return this.#link.renew();
    if (!this.#credential) return;
    // A page clears this mark as it leaves, so one that finds it set is a copy, which nobody has paired.
    if (this.#tab.get("held")) return this.#forget();
    this.#tab.set("held", true);
    this.#notes.hold();
    this.#life = new AbortController();
    const { signal } = this.#life;
    const suspend = () => {
      this.close();
      addEventListener("pageshow", () => this.connect(), { once: true });
    };
    addEventListener("pagehide", suspend, { signal });
    this.#offline("connecting");
    try {
      await this.#hand.watch(signal);
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      return this.#forget({ kind: error.why });
    }
    if (!signal.aborted) await this.#link.open();
  }

  /** Leave the pairing for the tab's next page. */
  close(): void {
    this.#notes.save();
    this.#tab.set("held", undefined);
    this.#life?.abort();
    this.#life = undefined;
    this.#link.close();
    this.#offline("unpaired");
  }

  async pair(token: string): Promise<void> {
    const credential = await this.ask("pair", token);
    if (!credential) return;
    this.close();
    this.#tab.set("credential", credential);
    await this.connect();
  }

  /** The tab stops answering at once, whether or not the server can be told. */
  async unpair(): Promise<void> {
    const credential = this.#credential;
    this.#forget();
    await this.ask("unpair", credential);
  }

  /** Gives the secret that the action made, or sets `problem`. */
  async ask(action: PairingRequest["action"], value = ""): Promise<string | undefined> {
    const signal = AbortSignal.timeout(REQUEST_MS);
    try {
      const { ticket } = await requestTicket(this.options, signal);
      const body = JSON.stringify({ ticket, action, value: value.slice(0, 200) } satisfies PairingRequest);
      const response = await fetch(`${this.options.endpoint}/pairing`, { method: "POST", body, signal });
      const reply: PairingReply & { detail?: string } = await response.json();
      if (response.ok) this.clients = reply.clients ?? undefined;
      if (response.status === 404)
        this.problem = { kind: "setup", detail: "The server's MCP bridge is off." };
      else if (!response.ok) this.problem = { kind: "refused", detail: reply.detail };
      else if (action !== "list") this.problem = undefined;
      return reply.secret;
    } catch (error) {
      this.clients = undefined;
      this.problem =
        error instanceof TicketRefused
          ? { kind: error.signedOut ? "signed-out" : "setup", detail: error.message }
          : { kind: "mcpUnreachable" };
    } finally {
      this.onChange();
    }
  }

  async decide({ id, card, arguments: input }: ClientCall, approved: boolean): Promise<void> {
    const entry = this.#entries.get(id);
    if (!entry || !card || entry.answered === card.card) return;
    entry.answered = card.card;
    const revision = approved ? this.#hand.approve(id, input) : this.revision;
    this.onChange();
    await this.#link.verified;
    // If the connection is lost first, the next one shows the card again.
    if (await this.#hand.offer()) this.#link.send({ type: "decide", id: card.card, approved, revision });
  }

  /** Give up a form that waits for the visitor. */
  cancel(call: ClientCall): void {
    this.#hand.cancel(call.id);
  }

  formValues(call: ClientCall): [name: string, value: string][] {
    return this.#hand.formValues(call.name, call.frame, call.arguments);
  }

  get #credential(): string {
    return this.#tab.get("credential") ?? "";
  }

  #handle(message: Outbound): unknown {
    switch (message.type) {
      case "attached":
        Object.assign(this, { status: "connected", label: message.label, problem: undefined });
        this.#hand.connected(lateTools());
        return this.#hand.offer();
      case "proposed": {
        const settled = this.calls.filter((call) => "result" in call);
        for (const { id } of settled.slice(0, 1 - KEPT_CALLS)) this.#entries.delete(id);
        return this.#entries.set(message.call, { client: message.client, transcript: new Transcript() });
      }
      case "recorded":
        for (const event of message.events) {
          const call = event.type === "step" ? event.calls?.[0]?.id : "call" in event && event.call;
          if (call) this.#entries.get(call)?.transcript.apply(event);
          if (event.type === "result") this.#hand.forget(event.call);
        }
        return;
      case "run":
        return this.#hand.run(message.order);
      case "recall":
        return this.#hand.recall(message.call);
      case "cancel":
        return this.#hand.cancel(message.call);
      case "notice":
        return console.warn(`Pagehand: ${message.text}`);
      case "bye":
        if (message.cause === "protocol") console.error(`Pagehand: ${message.reason}`);
        // Once may be this tab's own dying connection; twice is a copy of it. Otherwise the link comes back.
        if (message.cause === "unpaired" || (message.cause === "elsewhere" && this.#displaced++))
          this.#forget({ kind: "mcpEnded" });
    }
  }

  /** Open calls come again over the next connection, if their clients still wait. */
  #offline(status: Bridge["status"]): void {
    this.#hand.disconnected();
    for (const call of this.calls) if (!("result" in call)) this.#entries.delete(call.id);
    this.status = status;
    this.onChange();
  }

  #forget(problem?: Bridge["problem"]): void {
    this.#tab.set("credential", undefined);
    this.#hand.keep(new Map());
    this.#entries.clear();
    this.problem = problem;
    this.close();
  }
}
