/** The panel's other views, loaded at first use: earlier conversations, and the page's tools. */

import { Component, h } from "preact";
import { adopt } from "../element/styles.js";
import type { Ability, Summary } from "../wire.js";
import { Button, Icon } from "./controls.js";
import css from "./lists.css";
import { trouble } from "./news.js";
import { visible } from "./values.js";
import type { View } from "./view.js";

export interface ListProps {
  view: View;
  onDone(): void;
}

function blank({ chat, strings }: View, unanswered: boolean, words: string) {
  const problem = trouble(chat.state, strings);
  return <p class="blank">{problem ?? (unanswered ? <Icon name="spinner" /> : words)}</p>;
}

export class History extends Component<ListProps, { doomed?: string }> {
  /** Until the server answers, the chat's list is this one, and its being empty says nothing. */
  #unanswered?: Summary[];

  componentDidMount() {
    const { chat, element } = this.props.view;
    adopt(element.shadowRoot as ShadowRoot, css);
    chat.browse();
    this.#unanswered = chat.state.conversations;
  }

  #row({ id, title, updated }: Summary) {
    const { view, onDone } = this.props;
    const { chat, strings } = view;
    const current = id === chat.state.conversation;
    const doomed = this.state.doomed === id;
    const reopen = () => {
      if (!current) chat.switchTo(id);
      onDone();
    };
    return (
      <li key={id}>
        <button type="button" class="entry" aria-current={current} onClick={reopen}>
          <b dir="auto">{title}</b>
          <small>
            {new Date(updated * 1000).toLocaleString(
              view.element.closest<HTMLElement>("[lang]")?.lang || undefined,
              {
                dateStyle: "medium",
                timeStyle: "short",
              },
            )}
          </small>
        </button>
        {doomed && <Button label={strings.delete} look="danger" onClick={() => chat.delete(id)} />}
        <Button
          icon={doomed ? "close" : "trash"}
          label={doomed ? strings.cancel : `${strings.delete}: ${title}`}
          onClick={() => this.setState({ doomed: doomed ? "" : id })}
        />
      </li>
    );
  }

  render() {
    const { chat, strings } = this.props.view;
    const { conversations } = chat.state;
    if (!conversations?.length)
      return blank(this.props.view, conversations === this.#unanswered, strings.noHistory);
    return <ul class="list">{conversations.map((summary) => this.#row(summary))}</ul>;
  }
}

export class Abilities extends Component<ListProps> {
  #unanswered?: Ability[];

  componentDidMount() {
    const { chat, element } = this.props.view;
    adopt(element.shadowRoot as ShadowRoot, css);
    void chat.survey();
    this.#unanswered = chat.state.abilities;
  }

  render() {
    const { chat, strings } = this.props.view;
    const { abilities } = chat.state;
    if (!abilities?.length)
      return blank(this.props.view, abilities === this.#unanswered, strings.noAbilities);
    return (
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls.
      <ul class="list" tabIndex={0} aria-label={strings.abilities}>
        {abilities.map(({ name, title, description, asks }) => (
          <li>
            <div class="entry">
              <b>{visible(title || name)}</b>
              <small class="brief" dir="auto">
                {description}
              </small>
            </div>
            {asks && <span class="tag">{strings.asks}</span>}
          </li>
        ))}
      </ul>
    );
  }
}
