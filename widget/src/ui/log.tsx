/** The transcript. It follows new content only while the visitor is at its end. */

import { Component, type ComponentChild, createRef, h } from "preact";
import type { EndItem, Item } from "../client/transcript.js";
import { Call } from "./call.js";
import { Button, Copy } from "./controls.js";
import { Markdown } from "./markdown.js";
import type { Strings } from "./strings.js";
import type { View } from "./view.js";

/** Items are kept in groups, so the browser can skip old ones whole. A long transcript is drawn a group a task. */
const GROUP = 20;
const NEAR_END_PX = 24;

export const endWords = (reason: EndItem["reason"], strings: Strings) =>
  strings[reason === "error" ? "failed" : reason === "interrupted" ? "stopped" : reason];

interface EntryProps {
  item: Item;
  view: View;
  /** It ends the transcript and no turn is open, so it can be retried. */
  final: boolean;
  /** A call follows, so these words are no answer to copy. */
  leading: boolean;
}

class Entry extends Component<EntryProps> {
  shouldComponentUpdate({ item, view, final, leading }: EntryProps) {
    const now = this.props;
    if (view !== now.view || final !== now.final || leading !== now.leading) return true;
    // A reconnection makes every item anew, and parsing a long transcript again would stall the page.
    if (item.kind === "answer" && now.item.kind === "answer")
      return item.text !== now.item.text || item.streaming !== now.item.streaming;
    // A card also shows the page's revision and its form's values.
    return item !== now.item || (item.kind === "call" && !!item.card);
  }

  render() {
    const { item, view, final, leading } = this.props;
    const { chat, strings } = view;
    const retry = () => chat.retry();
    switch (item.kind) {
      case "call":
        return <Call call={item} view={view} />;
      case "message":
        return (
          <div class="message" part="message" data-author={strings.you}>
            <div dir="auto">{item.text}</div>
          </div>
        );
      case "answer":
        return (
          <div class="answer" part="answer" data-author={strings.title} data-final={final}>
            <Markdown source={item.text} strings={strings} />
            {!item.streaming && !leading && (
              <div class="tools">
                <Copy text={item.text} label={strings.copy} strings={strings} />
                {final && <Button icon="retry" label={strings.retry} onClick={retry} />}
              </div>
            )}
          </div>
        );
      case "end":
        return (
          item.reason !== "interrupted" && (
            <div
              class={`note ${item.reason === "error" ? "danger" : ""}`}
              part="note"
              data-reason={item.reason}
            >
              <p>
                {endWords(item.reason, strings)} <small>{item.detail}</small>
              </p>
              {final && (
                <Button label={item.reason === "steps" ? strings.continue : strings.retry} onClick={retry} />
              )}
            </div>
          )
        );
    }
  }
}

export class Log extends Component<{ view: View; intro: ComponentChild; outro: ComponentChild }> {
  readonly #scroller = createRef<HTMLDivElement>();
  readonly #sizes = new ResizeObserver(() => (this.#following ? this.#follow() : this.#scrolled()));
  #following = true;
  #top = 0;
  #drawn = 0;
  #pending?: string;

  componentDidMount() {
    const scroller = this.#scroller.current as HTMLElement;
    for (const element of [scroller, ...scroller.children]) this.#sizes.observe(element);
  }

  componentWillUnmount() {
    this.#sizes.disconnect();
  }

  #follow(): void {
    const scroller = this.#scroller.current as HTMLElement;
    scroller.scrollTop = scroller.scrollHeight;
    this.#scrolled();
  }

  #scrolled(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller.current as HTMLElement;
    const before = this.#following;
    // Content that grows never lowers scrollTop, so only the visitor can end the following.
    this.#following =
      scrollHeight - scrollTop - clientHeight < NEAR_END_PX || (before && scrollTop >= this.#top);
    this.#top = scrollTop;
    if (before !== this.#following) this.forceUpdate();
  }

  /** What the visitor unfolds must stay where it is. */
  #clicked = (event: Event) => {
    if (!(event.target as Element).closest("summary, .quiet:not([aria-disabled])")) return;
    this.#following = false;
    this.forceUpdate();
  };

  #groups() {
    const { view } = this.props;
    const { items, busy } = view.chat.state;
    const count = Math.ceil(items.length / GROUP);
    this.#drawn = Math.min(count, Math.max(2, this.#drawn + 1));
    if (this.#drawn < count) setTimeout(() => this.forceUpdate());
    return Array.from({ length: this.#drawn }, (_, offset) => {
      const start = (count - this.#drawn + offset) * GROUP;
      return (
        <div key={start} class={start + 2 * GROUP < items.length ? "group old" : "group"}>
          {items.slice(start, start + GROUP).map((item, index) => {
            const next = items[start + index + 1];
            return (
              <Entry
                key={item.id}
                item={item}
                view={view}
                final={!next && !busy}
                leading={next?.kind === "call"}
              />
            );
          })}
        </div>
      );
    });
  }

  render() {
    const { view, intro, outro } = this.props;
    const { strings } = view;
    const { items } = view.chat.state;
    const last = items.at(-1);
    if (last?.kind === "message" && last.pending && last.id !== this.#pending) {
      this.#pending = last.id;
      this.#following = true;
    }
    this.#following ||= !last;
    return (
      <div class="main">
        {/* biome-ignore lint/a11y/useKeyWithClickEvents: a summary turns its keys into clicks. */}
        <div
          role="log"
          part="log"
          aria-live="off"
          aria-label={strings.log}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls.
          tabIndex={0}
          ref={this.#scroller}
          onScroll={() => this.#scrolled()}
          onClick={this.#clicked}
        >
          <div>
            {intro}
            {this.#groups()}
            {outro}
          </div>
        </div>
        {!this.#following && (
          <Button icon="down" look="latest" label={strings.latest} onClick={() => this.#follow()} />
        )}
      </div>
    );
  }
}
