/** The MCP panel and its badge. They stand apart from the chat, so a client's card interrupts no typing. */

import { createRef, Fragment, h, render } from "preact";
import type { BridgeMounted, Shell } from "../element/element.js";
import { adopt } from "../element/styles.js";
import { Card } from "../ui/card.js";
import contentCss from "../ui/content.css";
import { Button, Icon } from "../ui/controls.js";
import { keepKeys, place } from "../ui/host.js";
import panelCss from "../ui/panel.css";
import { english } from "../ui/strings.js";
import css from "./bridge.css";
import { Bridge, type ClientCall } from "./bridge.js";
import { type Props, Settings, statusWords } from "./settings.js";
import { bridgeEnglish } from "./strings.js";

/** A connection outlives a moment without its element, as when a framework mounts that again. */
const bridges = new Map<string, Bridge>();
const REMOUNT_MS = 1000;

function ClientCard({ bridge, strings, call, neighbours }: Props & { call: ClientCall; neighbours: number }) {
  const { card } = call;
  return (
    card && (
      <Card
        id={card.card}
        tool={card.tool}
        arguments={call.arguments}
        strings={strings}
        heading={strings.mcpAsking.replace("{}", () => call.client)}
        changed={card.changed || card.revision !== bridge.revision}
        answering={call.answering}
        neighbours={neighbours}
        others={bridge.formValues(call)}
        onApprove={() => bridge.decide(call, true)}
        onDeny={() => bridge.decide(call, false)}
      />
    )
  );
}

class Mount implements BridgeMounted {
  readonly #shell: Shell;
  readonly #bridge: Bridge;
  readonly #container = document.createElement("div");
  readonly #panel = createRef<HTMLDialogElement>();
  readonly #life = new AbortController();
  /** A call that needs nobody changes nothing on screen, unless the list of calls is open. */
  readonly #redraw = () => {
    const { status, calls } = this.#bridge;
    const quiet = !this.#opened && !calls.some((call) => call.card || call.state === "form") && status;
    if (!quiet || quiet !== this.#quiet) this.draw();
    this.#quiet = quiet;
  };
  #quiet: Bridge["status"] | false = false;
  /** The visitor opened the panel, and whether from the chat. Otherwise it shows only while a card does. */
  #opened?: { fromChat: boolean };
  #card?: string;
  /** The newest card when the visitor last closed the panel. */
  #dismissed?: string;

  constructor(shell: Shell) {
    const { element, root } = shell;
    const { endpoint } = element;
    this.#shell = shell;
    this.#bridge = bridges.get(endpoint) ?? new Bridge({ endpoint });
    bridges.set(endpoint, this.#bridge);
    this.#bridge.options.token = () =>
      typeof element.token === "function" ? element.token() : element.token;
    this.#bridge.onChange = this.#redraw;
    adopt(root, panelCss + contentCss);
    adopt(root, css);
    root.append(this.#container);
    keepKeys(this.#container, this.#life.signal);
  }

  connect(): Promise<void> {
    if (this.#opened) void this.#bridge.ask("list");
    return this.#bridge.connect();
  }

  open(): void {
    const { element } = this.#shell;
    this.#opened ??= { fromChat: element.opened && !element.inline };
    element.close();
    this.draw();
    this.#focus();
    void this.#bridge.ask("list");
  }

  unmount(): void {
    const bridge = this.#bridge;
    this.#life.abort();
    render(null, this.#container);
    this.#container.remove();
    // With no element there is no sign of the connection, and nowhere to ask.
    setTimeout(() => bridge.onChange === this.#redraw && bridge.close(), REMOUNT_MS);
  }

  draw(): void {
    if (this.#life.signal.aborted) return;
    const { element, root } = this.#shell;
    const bridge = this.#bridge;
    const props = { bridge, strings: { ...english, ...bridgeEnglish, ...element.strings } };
    bridge.options.frameOrigins = element.getAttribute("frame-origins")?.match(/[^\s,]+/g) ?? [];
    if (element.opened && !element.inline) this.#opened = undefined;
    const cards = bridge.calls.filter((call) => call.card);
    const newest = cards.at(-1);
    const card = newest?.card?.card;
    const showing = !!this.#opened || (!!card && card !== this.#dismissed);
    const focused = this.#container.contains(root.activeElement);
    render(
      <>
        {this.#dialog(props, showing ? cards : [])}
        {!showing && bridge.status !== "unpaired" && this.#badge(props, cards.length > 0)}
        <div class="unseen" aria-live="polite">
          {newest && (
            <p
              key={card}
            >{`${props.strings.mcpAsking.replace("{}", () => newest.client)}: ${newest.title}.`}</p>
          )}
        </div>
      </>,
      this.#container,
    );
    place(this.#panel.current as HTMLDialogElement, root, showing, showing ? card : undefined, this.#card);
    this.#card = showing ? card : undefined;
    if (focused && !showing) this.#leave();
    else if (focused && !root.activeElement) this.#focus();
  }

  #dialog(props: Props, cards: ClientCall[]) {
    const { bridge, strings } = props;
    const title = bridge.status === "unpaired" ? strings.mcp : strings.mcpTitle;
    const keyDown = (event: KeyboardEvent) => {
      if (event.key !== "Escape" || event.isComposing) return;
      event.preventDefault(); // Or the host's modal would close as well.
      this.#close();
    };
    return (
      <dialog
        class="panel mcp"
        part="panel mcp"
        ref={this.#panel}
        aria-label={title}
        {...{ tabIndex: -1 }}
        data-pairing={bridge.status}
        onKeyDown={keyDown}
        onCancel={this.#close}
      >
        <div class="head" part="header">
          {this.#opened?.fromChat ? (
            <Button icon="back" label={strings.back} onClick={() => this.#shell.element.open()} />
          ) : (
            <Icon name="plug" />
          )}
          <h2 part="title">{title}</h2>
          <Button icon="close" label={strings.mcpClose} onClick={this.#close} />
        </div>
        <div class="body">
          {cards.map((call) => (
            <ClientCard key={call.id} {...props} call={call} neighbours={cards.length} />
          ))}
          {this.#opened && <Settings {...props} />}
        </div>
      </dialog>
    );
  }

  #badge(props: Props, asking: boolean) {
    const { bridge, strings } = props;
    const form = bridge.calls.find((call) => call.state === "form");
    const words = asking ? strings.asking : form ? strings.submit : statusWords(props);
    return (
      <section class="panel badge" part="mcp-badge" data-pairing={asking || form ? "waiting" : bridge.status}>
        <button type="button" aria-haspopup="dialog" onClick={() => this.open()}>
          <i class="lamp" />
          {words}
        </button>
        {form && <Button icon="close" label={strings.cancel} onClick={() => bridge.cancel(form)} />}
      </section>
    );
  }

  #close = () => {
    this.#opened = undefined;
    this.#dismissed = this.#card;
    this.draw();
  };

  #focus(): void {
    const panel = this.#panel.current;
    (panel?.querySelector<HTMLElement>(".pairing input") ?? panel)?.focus();
  }

  /** The panel closed with the focus in it. */
  #leave(): void {
    if (!this.#container.querySelector(".badge :focus"))
      (this.#container.querySelector<HTMLElement>(".badge button") ?? this.#shell.launcher).focus();
  }
}

export const mount = (shell: Shell): BridgeMounted => new Mount(shell);
