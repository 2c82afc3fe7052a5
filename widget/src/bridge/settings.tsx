/** What the MCP panel shows when the visitor opens it: pairing, the connection, and clients' tokens. */

import { Component, createRef, Fragment, h } from "preact";
import { Button, Copy, Icon } from "../ui/controls.js";
import type { Strings } from "../ui/strings.js";
import { visible } from "../ui/values.js";
import type { Bridge } from "./bridge.js";
import type { BridgeStrings } from "./strings.js";

export interface Props {
  bridge: Bridge;
  strings: Strings & BridgeStrings;
}

/** One line of text and its button. It is no <form>, whose submit a host's listeners and tools could see. */
class Field extends Component<
  { label: string; action: string; look?: string; onSubmit(value: string): Promise<unknown> },
  { value?: string; busy?: boolean }
> {
  readonly #input = createRef<HTMLInputElement>();

  #submit = async () => {
    const value = this.#input.current?.value.trim();
    if (!value || this.state.busy) return this.#input.current?.focus();
    this.setState({ busy: true });
    await this.props.onSubmit(value);
    this.setState({ busy: false, value: "" });
  };

  render() {
    const { label, action, look } = this.props;
    return (
      <div class="field">
        <label>
          <b>{label}</b>
          <input
            ref={this.#input}
            type="text"
            autocomplete="off"
            autocapitalize="off"
            spellcheck={false}
            value={this.state.value ?? ""}
            onInput={(event) => this.setState({ value: event.currentTarget.value })}
            onKeyDown={(event) => event.key === "Enter" && !event.isComposing && this.#submit()}
          />
        </label>
        <Button label={action} look={look} disabled={this.state.busy} onClick={this.#submit} />
      </div>
    );
  }
}

export const statusWords = ({ bridge, strings }: Props) =>
  bridge.status === "connected"
    ? strings.mcpConnected
    : strings[bridge.status === "connecting" ? "mcpConnecting" : "reconnecting"];

function Connection({ bridge, strings }: Props) {
  const calls = bridge.calls.filter((call) => !call.card).reverse();
  const [before, after] = strings.mcpPrefix.split("{}");
  return (
    <>
      <div class="note">
        <i class="lamp" />
        <p>
          <b>{statusWords({ bridge, strings })}</b>
        </p>
        <Button label={strings.mcpDisconnect} onClick={() => bridge.unpair()} />
      </div>
      {bridge.status === "connected" && (
        <p class="muted">
          {strings.mcpReach} {before}
          <code>{bridge.label}_</code>
          {after}
        </p>
      )}
      {calls.length > 0 && (
        <div class="group">
          <h3>{strings.mcpCalls}</h3>
          <ul>
            {calls.map((call) => (
              <li key={call.id} data-tool={call.name} data-state={call.state}>
                <p>
                  {visible(call.title)}
                  <small dir="auto">{call.client}</small>
                </p>
                <span class={`tag ${/error|unknown/.test(call.state) ? "warning" : ""}`}>
                  {strings[call.state]}
                </span>
              </li>
            ))}
          </ul>
        </div>
      )}
    </>
  );
}

class Tokens extends Component<Props, { made?: string }> {
  #copyable(label: string, text: string) {
    const { strings } = this.props;
    return (
      <li>
        <p>
          <small>{label}</small>
          <code>{text}</code>
        </p>
        <Copy text={text} label={`${strings.copy}: ${label}`} strings={strings} />
      </li>
    );
  }

  render() {
    const { bridge, strings } = this.props;
    const { made } = this.state;
    const create = async (name: string) => this.setState({ made: await bridge.ask("mint", name) });
    const revoke = (id: string) => () => {
      this.setState({ made: undefined });
      void bridge.ask("revoke", id);
    };
    return (
      <div class="group">
        <h3>{strings.mcpTokens}</h3>
        <small>{strings.mcpTokensHint}</small>
        <ul>
          {bridge.clients?.map(({ id, name, created }) => (
            <li key={id}>
              <p>
                {name}
                <small>
                  {new Date(created * 1000).toLocaleDateString(undefined, { dateStyle: "medium" })}
                </small>
              </p>
              <Button icon="trash" label={`${strings.mcpRevoke}: ${name}`} onClick={revoke(id)} />
            </li>
          ))}
        </ul>
        <div role="status">
          {made && (
            <div class="made">
              <ul>
                {this.#copyable(strings.mcpAddress, `${bridge.options.endpoint}/mcp`)}
                {this.#copyable(strings.mcpBearer, made)}
              </ul>
              <small>{strings.mcpOnce}</small>
            </div>
          )}
        </div>
        <Field label={strings.mcpClientName} action={strings.mcpCreate} onSubmit={create} />
      </div>
    );
  }
}

export function Settings({ bridge, strings }: Props) {
  const { problem } = bridge;
  return (
    <>
      {problem && (
        <div class="note danger" role="alert">
          <Icon name="alert" />
          <p>
            {strings[problem.kind]} <small>{problem.detail}</small>
          </p>
        </div>
      )}
      {bridge.status === "unpaired" ? (
        <>
          <p>{strings.mcpIntro}</p>
          <div class="pairing">
            <Field
              label={strings.mcpToken}
              action={strings.mcpConnect}
              look="primary"
              onSubmit={(token) => bridge.pair(token)}
            />
            <small>{strings.mcpTokenHint}</small>
          </div>
        </>
      ) : (
        <Connection bridge={bridge} strings={strings} />
      )}
      {bridge.clients && <Tokens bridge={bridge} strings={strings} />}
    </>
  );
}
