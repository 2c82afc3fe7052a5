/** Joins an element to its endpoint's chat, and keeps the panel drawn. */

import { createRef, Fragment, h, render } from "preact";
import { Chat } from "../client/chat.js";
import type { ChatState } from "../client/state.js";
import type { Mounted, Shell } from "../element/element.js";
import { adopt } from "../element/styles.js";
import type { Event } from "../wire.js";
import { openCards } from "./call.js";
import contentCss from "./content.css";
import { keepKeys } from "./host.js";
import { spoken, tellHost, trouble } from "./news.js";
import panelCss from "./panel.css";
import { Panel } from "./panel.js";
import { english, type Strings } from "./strings.js";
import type { View } from "./view.js";

/** A chat outlives its element, so one that a framework mounts again keeps its connection and its calls. */
const chats = new Map<string, Chat>();

function chatFor({ element }: Shell): Chat {
  const { endpoint } = element;
  const chat = chats.get(endpoint) ?? new Chat({ endpoint });
  chats.set(endpoint, chat);
  chat.options.token = () => (typeof element.token === "function" ? element.token() : element.token);
  chat.options.context = () => element.context?.();
  return chat;
}

class Mount implements Mounted {
  readonly #shell: Shell;
  readonly #chat: Chat;
  readonly #panel = createRef<Panel>();
  readonly #life = new AbortController();
  readonly #unsubscribe: () => void;
  #view?: View;
  #strings?: Partial<Strings>;
  #frame = 0;
  #trouble?: string;
  #news = "";
  #newsCount = 0;

  constructor(shell: Shell) {
    this.#shell = shell;
    this.#chat = chatFor(shell);
    this.#unsubscribe = this.#chat.subscribe((state, events) => this.#changed(state, events));
    adopt(shell.root, panelCss + contentCss);
    this.#listen(this.#life.signal);
  }

  draw(): void {
    const { element, root, container, launcher } = this.#shell;
    const chat = this.#chat;
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    if (!this.#view || this.#strings !== element.strings) {
      this.#strings = element.strings;
      this.#view = { chat, element, strings: { ...english, ...element.strings } };
    }
    chat.options.frameOrigins = element.getAttribute("frame-origins")?.match(/[^\s,]+/g) ?? [];
    const asking = openCards(chat.state).length > 0;
    launcher.ariaDescription = asking ? this.#view.strings.asking : null;
    render(
      <>
        <Panel view={this.#view} root={root} handle={this.#panel} />
        <div class="unseen" aria-live="polite">
          <p key={this.#newsCount}>{this.#news}</p>
        </div>
      </>,
      container,
    );
  }

  focus(): void {
    this.#panel.current?.focus();
  }

  connect(): Promise<void> {
    return this.#chat.connect();
  }

  send(text: string): void {
    this.#chat.send(text);
  }

  unmount(): void {
    cancelAnimationFrame(this.#frame);
    this.#life.abort();
    this.#unsubscribe();
    render(null, this.#shell.container);
  }

  #changed(state: ChatState, events: Event[]): void {
    const { strings } = this.#view as View;
    const problem = trouble(state, strings);
    const news = events.map((event) => spoken(event, state, strings));
    if (problem !== this.#trouble) news.push(problem);
    if (state.status !== "connecting") this.#trouble = problem;
    // What was said of one conversation or visitor must not linger into the next.
    if (news.some(Boolean) || (this.#news && !problem && !state.items.length)) {
      this.#news = news.filter(Boolean).join(" ");
      this.#newsCount++;
    }
    if (state.busy || state.status === "ready") this.#shell.tab.set("busy", state.busy || undefined);
    // Text can stream faster than the screen draws.
    const last = state.items.at(-1);
    if (last?.kind === "answer" && last.streaming) this.#frame ||= requestAnimationFrame(() => this.draw());
    else this.draw();
    for (const event of events) tellHost(this.#shell, event, state);
  }

  #listen(signal: AbortSignal): void {
    const { root, container } = this.#shell;
    const checkVisitor = () => this.#chat.state.status !== "unsupported" && void this.connect();
    keepKeys(container, signal);
    container.addEventListener(
      "focusin",
      ({ relatedTarget }) => root.contains(relatedTarget as Node) || checkVisitor(),
      { signal },
    );
    document.addEventListener("visibilitychange", () => document.hidden || checkVisitor(), { signal });
    // A phone's keyboard covers the layout viewport without resizing it.
    const fit = () => {
      const { height, offsetTop, scale } = visualViewport as VisualViewport;
      const zoomed = scale > 1.01;
      container.style.setProperty("--_height", zoomed ? "" : `${height}px`);
      container.style.setProperty(
        "--_covered",
        zoomed ? "" : `${Math.max(0, innerHeight - height - offsetTop)}px`,
      );
    };
    for (const type of ["resize", "scroll"]) visualViewport?.addEventListener(type, fit, { signal });
  }
}

export const mount = (shell: Shell): Mounted => new Mount(shell);

/** Reached through here, so that it shares this chunk's code. */
export const loadBridge = () => import("../bridge/mount.js");
