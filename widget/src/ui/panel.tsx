/** The panel: its header, which view it shows, and where the focus goes. */

import { Component, type ComponentType, createRef, Fragment, h, type RefObject } from "preact";
import { openCards } from "./call.js";
import { Button, Icon } from "./controls.js";
import { Conversation } from "./conversation.js";
import { place } from "./host.js";
import type { ListProps } from "./lists.js";
import type { View } from "./view.js";

/** The views besides the conversation, each under the name of the string that titles it. */
const SCREENS = {
  abilities: async () => (await import("./lists.js")).Abilities,
  history: async () => (await import("./lists.js")).History,
};

const BAR_PX = 140;

const waitingForm = ({ chat }: View) =>
  chat.state.items.find((item) => item.kind === "call" && item.state === "form")?.id;

interface State {
  screen?: { name: keyof typeof SCREENS; Content: ComponentType<ListProps> };
  /** The waiting form that the visitor chose to have the panel over. */
  over?: string;
  /** The waiting form whose submit button is where the bar would be. */
  low?: string;
}

export class Panel extends Component<
  { view: View; root: ShadowRoot; handle: RefObject<Panel | null> },
  State
> {
  readonly #element = createRef<HTMLDialogElement>();
  #card?: string;
  #due?: string;
  #form?: string;

  /** On a touch screen the composer would bring up the keyboard, over what the visitor is reading. */
  focus(typing = !matchMedia("(pointer: coarse)").matches): void {
    const panel = this.#element.current;
    const composer = panel?.querySelector<HTMLElement>(".composer textarea");
    if (typing && composer?.offsetParent) composer.focus();
    else panel?.focus();
  }

  getSnapshotBeforeUpdate() {
    return this.props.root.activeElement;
  }

  componentDidMount() {
    this.props.handle.current = this;
    this.#place();
  }

  componentDidUpdate(_props: unknown, _state: State, focused: Element | null) {
    this.#place();
    // A new card or a message sent by the host must not stay behind another view.
    const { state } = this.props.view.chat;
    const due = state.items.findLast(
      (item) => item.kind === "message" || (item.kind === "call" && item.card),
    )?.id;
    if (this.state.screen && state.busy && due !== this.#due) this.#back();
    this.#due = due;
    this.#avoid(waitingForm(this.props.view));
    if (focused && !focused.isConnected && document.activeElement === document.body) this.focus();
  }

  /** The browser fills a form, then focuses its submit button and scrolls to it. The bar must not cover that. */
  #avoid(form?: string): void {
    const measure = (event: Event) => {
      const button = event.composedPath()[0] as Element;
      requestAnimationFrame(() => {
        if (button.getBoundingClientRect().bottom > innerHeight - BAR_PX) this.setState({ low: form });
      });
    };
    if (form && form !== this.#form) addEventListener("focusin", measure, { once: true });
    this.#form = form;
  }

  #place(): void {
    const { view, root } = this.props;
    const panel = this.#element.current as HTMLDialogElement;
    if (view.element.inline) return;
    const { opened } = view.element;
    const card = opened ? openCards(view.chat.state)[0]?.card?.card : undefined;
    place(panel, root, opened, card, this.#card);
    this.#card = card;
  }

  #keyDown = (event: KeyboardEvent) => {
    if (event.key !== "Escape" || event.isComposing || event.defaultPrevented) return;
    event.preventDefault(); // Or the host's modal would close as well.
    this.props.view.element.close();
  };

  #header() {
    const { chat, element, strings } = this.props.view;
    const { screen } = this.state;
    const show = (name: keyof typeof SCREENS) => async () =>
      this.setState({ screen: { name, Content: await SCREENS[name]() } });
    const startOver = () => {
      chat.switchTo();
      this.focus();
    };
    return (
      <div class="head" part="header">
        {screen ? <Button icon="back" label={strings.back} onClick={this.#back} /> : <Icon name="spark" />}
        <h2 part="title">{strings[screen?.name ?? "title"]}</h2>
        {!screen && chat.state.status !== "unsupported" && (
          <>
            {element.hasAttribute("mcp") && (
              <Button icon="plug" label={strings.mcp} onClick={() => element.openMcp()} />
            )}
            <Button icon="help" label={strings.abilities} onClick={show("abilities")} />
            <Button icon="clock" label={strings.history} onClick={show("history")} />
            <Button icon="plus" label={strings.newChat} onClick={startOver} />
          </>
        )}
        {!element.inline && <Button icon="close" label={strings.close} onClick={() => element.close()} />}
      </div>
    );
  }

  #back = () => this.setState({ screen: undefined });

  render() {
    const { view } = this.props;
    const { chat, element, strings } = view;
    const { status, busy } = chat.state;
    const { screen, over, low } = this.state;
    const form = waitingForm(view);
    const aside = form && form !== over && !element.inline && status !== "elsewhere";
    const Tag = (element.inline ? "section" : "dialog") as "dialog";
    return (
      <Tag
        class="panel"
        part="panel"
        ref={this.#element}
        aria-label={strings.title}
        {...{ tabIndex: -1 }}
        data-status={status}
        data-busy={busy ? "" : undefined}
        data-aside={aside ? (low === form ? "top" : "bottom") : undefined}
        onKeyDown={this.#keyDown}
        onCancel={() => element.close()}
      >
        {this.#header()}
        {screen ? <screen.Content view={view} onDone={this.#back} /> : <Conversation view={view} />}
        {form && (
          <div class="note aside" part="note">
            <p>{strings.submit}</p>
            <Button label={strings.cancel} onClick={() => chat.stop()} />
            {aside && (
              <Button icon="spark" label={strings.back} onClick={() => this.setState({ over: form })} />
            )}
          </div>
        )}
      </Tag>
    );
  }
}
