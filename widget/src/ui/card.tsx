/** The approval card. It knows no conversation, so anything that needs a yes can show one. */

import { Component, type ComponentChild, createRef, Fragment, h } from "preact";
import type { Tool } from "../wire.js";
import { Button, Icon } from "./controls.js";
import type { Editor } from "./editor.js";
import type { Strings } from "./strings.js";
import { Values, visible } from "./values.js";

const SETTLE_MS = 500;

/** Tells its children that they are unsettled for half a second after they appear or `stamp` changes. */
export class Settle extends Component<
  { stamp: string; children(unsettled: boolean): ComponentChild },
  { settled?: string }
> {
  #timed?: string;
  #timer?: ReturnType<typeof setTimeout>;

  componentWillUnmount() {
    clearTimeout(this.#timer);
  }

  render() {
    const { stamp, children } = this.props;
    if (stamp !== this.#timed) {
      this.#timed = stamp;
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.setState({ settled: stamp }), SETTLE_MS);
    }
    return children(this.state.settled !== stamp);
  }
}

export interface CardProps {
  /** The card's id. Another id is another question, and closes the editor. */
  id: string;
  tool: Tool;
  arguments: Record<string, unknown>;
  strings: Strings;
  /** Stands above the title in place of "Needs your approval", to name who asks. */
  heading?: string;
  changed?: boolean;
  edited?: boolean;
  /** The answer is on its way. */
  answering?: boolean;
  /** How many cards are open. When one goes the others move, so they settle again. */
  neighbours?: number;
  /** What a form submits besides the arguments. */
  others?: [string, string][];
  /** Why the last edit was refused. */
  fault?: string;
  /** Stands in place of the arguments. */
  body?: ComponentChild;
  onApprove(): void;
  onDeny(): void;
  /** Without it, the card cannot be edited. */
  onEdit?(input: Record<string, unknown>): void;
}

export class Card extends Component<CardProps, { editing?: string; Fields?: typeof Editor }> {
  readonly #element = createRef<HTMLFieldSetElement>();

  async #edit() {
    const { Editor } = await import("./editor.js");
    this.setState({ editing: this.props.id, Fields: Editor });
  }

  render() {
    const { id, tool, strings, heading = strings.asking, changed, edited, onEdit } = this.props;
    const { editing, Fields } = this.state;
    const title = tool.title || tool.name;
    const leave = () => this.#element.current?.focus();
    return (
      <fieldset
        class="card"
        part="card"
        aria-label={`${heading}: ${title}`}
        tabIndex={-1}
        ref={this.#element}
      >
        <small>{heading}</small>
        <h3>{visible(title)}</h3>
        <p class="muted brief" dir="auto">
          {visible(tool.description ?? "")}
        </p>
        <div class="tags">
          {tool.consequential && <span class="tag danger">{strings.consequential}</span>}
          {tool.origin && <span class="tag warning">{strings.origin.replace("{}", tool.origin)}</span>}
          {edited && <span class="tag">{strings.edited}</span>}
        </div>
        {editing === id && Fields && onEdit ? (
          <Fields
            {...this.props}
            onEdit={onEdit}
            onCancel={() => this.setState({ editing: "" })}
            onLeave={leave}
          />
        ) : (
          <>
            {this.#body()}
            {changed && (
              <p class="note warning">
                <Icon name="alert" />
                {strings.changed}
              </p>
            )}
            {this.#buttons()}
          </>
        )}
      </fieldset>
    );
  }

  #body() {
    const { tool, arguments: input, strings, others = [], body } = this.props;
    return (
      <>
        {body || <Values entries={Object.entries(input)} schema={tool.schema} strings={strings} />}
        {others.length > 0 && <small>{strings.alsoSubmits}</small>}
        <Values entries={others} schema={tool.schema} strings={strings} />
        {tool.form === "manual" && <p class="muted">{strings.manual}</p>}
      </>
    );
  }

  #buttons() {
    const { id, tool, strings, changed, answering, neighbours, onApprove, onDeny, onEdit } = this.props;
    const editable =
      onEdit && Object.keys({ ...(tool.schema?.properties as object), ...this.props.arguments }).length > 0;
    return (
      <Settle stamp={`${id} ${!!changed} ${neighbours}`}>
        {(unsettled) => {
          const disabled = unsettled || answering;
          return (
            <div class="actions">
              {editable && (
                <Button label={strings.edit} look="quiet" disabled={disabled} onClick={() => this.#edit()} />
              )}
              <Button label={strings.deny} disabled={disabled} onClick={onDeny} />
              <Button label={strings.approve} look="primary" disabled={disabled} onClick={onApprove} />
            </div>
          );
        }}
      </Settle>
    );
  }
}
