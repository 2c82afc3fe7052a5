/** <pagehand-chat>. It draws the launcher, and loads the rest at first use. docs/widget.md is its manual. */

import type { BridgeStrings } from "../bridge/strings.js";
import { Tab } from "../client/tab.js";
import type { Strings } from "../ui/strings.js";
import type { CallRenderer, Details, Token } from "./contract.js";
import css from "./launcher.css";
import { adopt } from "./styles.js";

/** What the element lends to the chat that it loads. */
export interface Shell {
  element: PagehandChat;
  root: ShadowRoot;
  launcher: HTMLElement;
  container: HTMLElement;
  tab: Tab;
  emit<Name extends keyof Details>(name: Name, detail: Details[Name]): void;
}

export interface Mounted {
  draw(): void;
  focus(): void;
  connect(): Promise<void>;
  send(text: string): void;
  unmount(): void;
}

export interface BridgeMounted extends Pick<Mounted, "draw" | "connect" | "unmount"> {
  open(): void;
}

const SVG = "http://www.w3.org/2000/svg";
const BUBBLE = "M7.9 20A9 9 0 1 0 4 16.1L3 21zM8 12h.01M12 12h.01M16 12h.01";
// A server that renders the page imports this module too.
const Base = globalThis.HTMLElement ?? (Object as unknown as typeof HTMLElement);
let defaultEndpoint: string;

export class PagehandChat extends Base {
  static observedAttributes = ["endpoint", "greeting", "suggestions", "inline", "mcp"];

  /** Gives state for the model to know, as text or as anything that converts to JSON. */
  declare context?: () => unknown;
  /** Draws a card's body in place of the list of arguments. */
  declare renderCard?: CallRenderer;
  /** Draws a finished call's result under its row. */
  declare renderResult?: CallRenderer;

  readonly #root = this.attachShadow({ mode: "open" });
  readonly #container = document.createElement("div");
  readonly #launcher = document.createElement("button");
  #token?: Token;
  #strings?: Partial<Strings & BridgeStrings>;
  #opened = false;
  #life?: AbortController;
  #mounted?: Mounted;
  #bridge?: BridgeMounted;

  constructor() {
    super();
    adopt(this.#root, css);
    const icon = this.#launcher.appendChild(document.createElementNS(SVG, "svg"));
    icon.setAttribute("viewBox", "0 0 24 24");
    icon.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", BUBBLE);
    this.#launcher.part.add("launcher");
    this.#launcher.ariaHasPopup = "dialog";
    this.#launcher.onclick = () => (this.getAttribute("mcp") === "only" ? this.openMcp() : this.open());
    this.#root.append(this.#launcher, this.#container);
  }

  /** Where the router is mounted, as an absolute URL. */
  get endpoint(): string {
    return new URL(this.getAttribute("endpoint") || defaultEndpoint, this.baseURI).href.replace(/\/$/, "");
  }
  set endpoint(value: string | undefined) {
    this.setAttribute("endpoint", value ?? "");
  }

  get inline(): boolean {
    return this.hasAttribute("inline");
  }
  set inline(value: boolean | "" | undefined) {
    this.toggleAttribute("inline", value === "" || !!value);
  }

  /** The visitor's bearer token, or a function that is asked for it at each renewal. */
  get token(): Token {
    return this.#token;
  }
  set token(value: Token) {
    this.#token = value;
    void this.checkVisitor();
  }

  get strings(): Partial<Strings & BridgeStrings> | undefined {
    return this.#strings;
  }
  set strings(value: Partial<Strings & BridgeStrings> | undefined) {
    this.#strings = value;
    this.#draw();
  }

  /** Whether the panel shows. */
  get opened(): boolean {
    return this.#opened || this.inline;
  }

  /** Show the panel and put the focus in it. */
  async open(): Promise<void> {
    (await this.#show())?.focus();
  }

  /** Show the panel that pairs this tab with MCP clients. */
  async openMcp(): Promise<void> {
    (await this.#loadBridge())?.open();
  }

  close(): void {
    const focused = this.matches(":focus-within");
    this.#toggle(false);
    if (focused) this.#launcher.focus();
  }

  /** Show the panel and send a message as the visitor. */
  async send(text: string): Promise<void> {
    const launching = this.#root.activeElement === this.#launcher;
    const mounted = await this.#show();
    mounted?.send(text);
    if (launching) mounted?.focus();
  }

  /** Call after signing in or out: another visitor gets another conversation at once. */
  async checkVisitor(): Promise<void> {
    await Promise.all([this.#mounted?.connect(), this.#bridge?.connect()]);
  }

  connectedCallback(): void {
    // A value that was set before the element was defined hides the accessor.
    for (const name of ["endpoint", "inline", "token", "strings"] as const)
      if (Object.hasOwn(this, name)) {
        const value = this[name];
        Reflect.deleteProperty(this, name);
        Reflect.set(this, name, value);
      }
    this.#life = new AbortController();
    addEventListener("pageshow", (event) => event.persisted && this.#restore(), {
      signal: this.#life.signal,
    });
    this.#restore();
  }

  disconnectedCallback(): void {
    this.#life?.abort();
    this.#life = undefined;
    this.#unmount();
  }

  attributeChangedCallback(name: string, before: string | null, now: string | null): void {
    if (!this.#life || before === now) return;
    if (name === "endpoint" || name === "mcp") this.#unmount();
    if (this.#mounted) this.#draw();
    else this.#restore();
  }

  get #tab(): Tab {
    return new Tab(this.endpoint);
  }

  /** Take up what an earlier page or element left, leaving the focus where it is. */
  #restore(): void {
    this.#opened = !!this.#tab.get("open");
    this.#draw();
    if (this.opened || this.#tab.get("busy")) void this.#load();
    if (this.hasAttribute("mcp") && this.#tab.get("mcp credential")) void this.#loadBridge();
  }

  #unmount(): void {
    this.#mounted?.unmount();
    this.#bridge?.unmount();
    this.#mounted = this.#bridge = undefined;
  }

  async #show(): Promise<Mounted | undefined> {
    this.#toggle(true);
    return this.#load();
  }

  async #load(): Promise<Mounted | undefined> {
    const { mount } = await import("../ui/mount.js");
    if (!this.#life) return;
    this.#mounted ??= mount(this.#shell);
    this.#draw();
    void this.#mounted.connect();
    return this.#mounted;
  }

  async #loadBridge(): Promise<BridgeMounted | undefined> {
    const { mount } = await (await import("../ui/mount.js")).loadBridge();
    if (!this.#life) return;
    this.#bridge ??= mount(this.#shell);
    this.#draw();
    void this.#bridge.connect();
    return this.#bridge;
  }

  get #shell(): Shell {
    return {
      element: this,
      root: this.#root,
      launcher: this.#launcher,
      container: this.#container,
      tab: this.#tab,
      emit: (name, detail) => this.#emit(name, detail),
    };
  }

  #toggle(opened: boolean): void {
    if (this.inline || opened === this.#opened) return;
    this.#opened = opened;
    this.#tab.set("open", opened || undefined);
    this.#draw();
    this.#emit(opened ? "open" : "close", null);
  }

  #draw(): void {
    this.#launcher.ariaLabel = this.#strings?.open ?? "Open assistant";
    // Until the chat has loaded, the launcher stays, so a failed load can be tried again.
    this.#launcher.hidden = this.inline || (this.#opened && !!this.#mounted);
    this.#mounted?.draw();
    this.#bridge?.draw();
  }

  #emit(name: string, detail: unknown): void {
    this.dispatchEvent(new CustomEvent(`pagehand-${name}`, { detail, bubbles: true, composed: true }));
  }
}

/** Does nothing on a server, or where another copy of the widget came first. */
export function define(endpoint: string): void {
  defaultEndpoint = endpoint;
  if (globalThis.customElements && !customElements.get("pagehand-chat"))
    customElements.define("pagehand-chat", PagehandChat);
}

declare global {
  interface HTMLElementTagNameMap {
    "pagehand-chat": PagehandChat;
  }
}
