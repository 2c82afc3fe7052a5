/** A connection that identifies the visitor, notices silence, and comes back by itself. */

import { randomId } from "../webmcp/registry.js";
import type { Grant, Inbound, Outbound } from "../wire.js";
import type { Tab } from "./tab.js";
import { openSocket, openStream, type Send } from "./transport.js";

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 15_000;
const GREETING_MS = 5000;
const TICKET_MS = 15_000;
/** The server pings every 20 s. */
const SILENCE_MS = 50_000;

export interface Access {
  /** Where the router is mounted, as an absolute URL with no trailing slash. */
  endpoint: string;
  /** Gives the visitor's bearer token. It is called again at each renewal. */
  token?: () => string | null | undefined | Promise<string | null | undefined>;
}

export interface LinkEvents {
  /** The first message of a connection. */
  hello(grant: Grant): Inbound;
  receive(messages: Outbound[]): void;
  /** The connection is gone, and another is on its way. */
  dropped(): void;
  /** The server will not have this visitor or this origin. Nothing is retried. */
  refused(reason: string, signedOut: boolean): void;
}

export class TicketRefused extends Error {
  constructor(
    reason: string,
    readonly signedOut: boolean,
  ) {
    super(reason);
  }
}

export class Link {
  grant?: Grant;
  #granted = 0;
  #attempt?: AbortController;
  #send?: Send;
  #failures = 0;
  #timer?: ReturnType<typeof setTimeout>;
  #renewal?: Promise<void>;
  /** A check was asked for after the last ticket request left, so that ticket may name someone else. */
  #outdated = false;

  constructor(
    private readonly access: Access,
    private readonly tab: Tab,
    private readonly events: LinkEvents,
  ) {}

  /** Start a new connection in place of any other. */
  async open(): Promise<void> {
    this.close();
    this.#attempt = new AbortController();
    const { signal } = this.#attempt;
    const grant = await this.#ticket(signal);
    if (!grant) return;
    const streaming = this.tab.get<boolean>("streaming");
    let heard = false;
    const closed = () => {
      // A ticket came but the transport never spoke: something on the way blocks it, so try the other.
      if (!heard) this.tab.set("streaming", !streaming);
      this.#retry();
    };
    const receive = (messages: Outbound[]) => {
      heard = true;
      this.#send = send;
      this.#after(SILENCE_MS, closed);
      if (messages.some(({ type }) => type === "ping" || type === "recorded")) this.#failures = 0;
      const due = this.#outdated || Date.now() - this.#granted > grant.seconds * 500;
      if (due && !this.#renewal) void this.renew();
      this.events.receive(messages);
    };
    const hello = JSON.stringify(this.events.hello(grant));
    const wiring = { endpoint: this.access.endpoint, hello, receive, closed, signal };
    let send: Send;
    // A proxy that swallows the upgrade never answers. The wait grows, for networks that are only slow.
    this.#after(GREETING_MS * (1 + this.#failures), closed);
    try {
      send = (streaming ? openStream : openSocket)(wiring);
    } catch {
      closed();
    }
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#attempt?.abort();
    this.#attempt = this.#send = this.#renewal = undefined;
  }

  /** Send if connected. What must arrive is the caller's to send again after the next welcome. */
  send(message: Inbound): void {
    this.#send?.(JSON.stringify(message));
  }

  /** Resolves when no check of the visitor is under way. */
  get verified(): Promise<void> | undefined {
    return this.#renewal;
  }

  /** Check who the visitor is now. Anyone else gets a new connection. */
  renew(): Promise<void> | undefined {
    this.#outdated = true;
    const signal = this.#attempt?.signal;
    if (!signal || !this.#send) return;
    const before = this.grant?.visitor;
    this.#renewal ??= this.#ticket(signal).then((grant) => {
      if (!grant) return;
      this.#renewal = undefined;
      if (grant.visitor === before) return this.send({ type: "renew", ticket: grant.ticket });
      this.events.hello(grant);
      this.events.dropped();
      void this.open();
    });
    return this.#renewal;
  }

  #after(ms: number, action: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }

  #retry(): void {
    this.close();
    const ceiling = Math.min(LAST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.#failures++);
    this.#after(ceiling * (0.5 + Math.random() / 2), () => this.open());
    this.events.dropped();
  }

  async #ticket(signal: AbortSignal): Promise<Grant | undefined> {
    const request = () => {
      this.#outdated = false;
      return requestTicket(this.access, AbortSignal.any([signal, AbortSignal.timeout(TICKET_MS)]));
    };
    try {
      const first = request();
      await Promise.allSettled([first]);
      // Once only, or a host that keeps asking would hold up every message.
      const grant = await (this.#outdated ? request() : first);
      if (signal.aborted) return;
      this.#granted = Date.now();
      this.grant = grant;
      return grant;
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof TicketRefused)) {
        console.warn(`Pagehand: cannot connect to ${this.access.endpoint}, and will try again.`, error);
        return void this.#retry();
      }
      this.close();
      this.events.refused(error.message, error.signedOut);
    }
  }
}

export async function requestTicket({ endpoint, token }: Access, signal: AbortSignal): Promise<Grant> {
  const url = `${endpoint}/ticket`;
  const bearer = await token?.();
  const request = { method: "POST", body: JSON.stringify({ device: device() }), signal };
  const headers = bearer ? { Authorization: `Bearer ${bearer}` } : undefined;
  // A sign-in dependency may answer with a redirect to its form, which is a refusal too.
  const response = await fetch(url, {
    ...request,
    headers,
    credentials: "include",
    redirect: "manual",
  }).catch(async (error) => {
    // A refused preflight hides its reason, which a request that needs none can read.
    const plain = bearer ? await fetch(url, request) : undefined;
    if (plain?.headers.has("Pagehand-Origin-Refused")) return plain;
    throw error;
  });
  const body = await response.json().catch(() => ({}));
  if (response.status >= 500 || response.status === 429)
    throw new Error(body.detail ?? `${url} answered ${response.status}. Check the server's log.`);
  if (response.ok && body.ticket) return body;
  const signedOut =
    [0, 401, 403].includes(response.status) && !response.headers.has("Pagehand-Origin-Refused");
  const fallback = signedOut ? "" : `${url} answered ${response.status}. Check the widget's endpoint.`;
  throw new TicketRefused(
    typeof body.detail === "string" && response.status < 404 ? body.detail : fallback,
    signedOut,
  );
}

let secret: string | undefined;

/** What makes an anonymous visitor the same one tomorrow. */
function device(): string {
  secret ??= randomId() + randomId();
  try {
    localStorage["pagehand device"] ??= secret;
    return localStorage["pagehand device"];
  } catch {
    return secret;
  }
}
