/** A call in the transcript: its card while it asks, and otherwise a row with its true state. */

import { Component, Fragment, h } from "preact";
import type { ChatState } from "../client/state.js";
import type { CallItem } from "../client/transcript.js";
import type { CallRenderer } from "../element/contract.js";
import { Card } from "./card.js";
import { Icon, type IconName } from "./controls.js";
import { Values, visible } from "./values.js";
import type { View } from "./view.js";

const ICONS: Partial<Record<CallItem["state"], IconName>> = {
  running: "spinner",
  ok: "check",
  error: "alert",
  unknown: "help",
  denied: "ban",
  stale: "ban",
  cancelled: "ban",
};

export const openCards = ({ items }: ChatState) =>
  items.filter((item): item is CallItem => item.kind === "call" && !!item.card);

export const pageChanged = ({ card }: CallItem, state: ChatState) =>
  !!card && (!!card.changed || card.revision !== state.revision);

export class Call extends Component<{ call: CallItem; view: View }, { expanded?: boolean }> {
  #card?: CallItem["card"];
  #drawn?: { call: CallItem; node?: Element | null };

  componentWillUnmount() {
    this.#drawn?.node?.remove();
  }

  /** The host's drawing stays in its own tree, where its styles reach it, and shows through a slot. */
  #slot(draw?: CallRenderer) {
    const { call, view } = this.props;
    if (this.#drawn?.call !== call) {
      this.#drawn?.node?.remove();
      this.#drawn = { call };
      try {
        const node = draw?.(call);
        if (node) view.element.appendChild(node).slot = call.id;
        this.#drawn.node = node;
      } catch (error) {
        reportError(error);
      }
    }
    return this.#drawn.node && <slot name={call.id} />;
  }

  render() {
    const { call, view } = this.props;
    const { chat, element, strings } = view;
    // Between an edit and its new card the old one stays, so nothing flickers and the focus keeps its place.
    const card = call.card ?? (call.edited && call.state === "queued" ? this.#card : undefined);
    this.#card = card;
    const { state } = chat;
    const custom = this.#slot(
      card ? element.renderCard : "result" in call ? element.renderResult : undefined,
    );
    return (
      <div part="call" data-tool={call.name} data-state={call.state}>
        {card ? (
          <Card
            id={card.card}
            tool={card.tool}
            arguments={call.arguments}
            strings={strings}
            changed={pageChanged(call, state)}
            edited={call.edited}
            answering={!call.card || state.answering.includes(card.card)}
            neighbours={openCards(state).length}
            others={chat.formValues(call)}
            fault={state.problem?.card === card.card ? state.problem.detail : undefined}
            body={custom}
            onApprove={() => chat.approve(call)}
            onDeny={() => chat.deny(call)}
            onEdit={(input) => chat.edit(call, input)}
          />
        ) : (
          [this.#row(), custom]
        )}
      </div>
    );
  }

  #row() {
    const { call, view } = this.props;
    const { strings } = view;
    const entries = Object.entries(call.arguments);
    return (
      <details onToggle={() => this.setState({ expanded: true })}>
        <summary>
          <Icon name={ICONS[call.state] ?? "clock"} />
          <b>{visible(call.title)}</b>
          <span>
            {strings[call.state]}
            {call.seconds !== undefined &&
              ` · ${strings.seconds.replace("{}", Math.max(call.seconds, 0.1).toFixed(1))}`}
          </span>
          <Icon name="down" />
        </summary>
        {this.state.expanded && (
          <div>
            <small>{call.edited ? strings.edited : strings.arguments}</small>
            {entries.length ? <Values entries={entries} strings={strings} /> : <i>{strings.empty}</i>}
            {call.result && (
              <>
                <small>{strings.result}</small>
                {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls. */}
                <pre tabIndex={0} dir="auto">
                  {call.result}
                </pre>
              </>
            )}
          </div>
        )}
      </details>
    );
  }
}
