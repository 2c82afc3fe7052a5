/** The panel's other views, loaded at first use: earlier conversations, and the page's tools. */

import { Component, h } from "preact";
import type { Summary } from "../wire.js";
import { Button } from "./controls.js";
import { visible } from "./values.js";
import { localeOf, type View } from "./view.js";

export interface ListProps {
  view: View;
  onDone(): void;
}

export class History extends Component<ListProps, { doomed?: string }> {
  componentDidMount() {
    this.props.view.chat.browse();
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
            {new Date(updated * 1000).toLocaleString(localeOf(view), {
              dateStyle: "medium",
              timeStyle: "short",
            })}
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
    const { conversations = [] } = chat.state;
    if (!conversations.length) return <p class="blank">{strings.noHistory}</p>;
    return <ul class="list">{conversations.map((summary) => this.#row(summary))}</ul>;
  }
}

export class Abilities extends Component<ListProps> {
  componentDidMount() {
    void this.props.view.chat.survey();
  }

  render() {
    const { chat, strings } = this.props.view;
    const { abilities = [] } = chat.state;
    if (!abilities.length) return <p class="blank">{strings.noAbilities}</p>;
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
