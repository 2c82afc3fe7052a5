/** The panel's main view: the transcript with what stands before and after it, and the composer. */

import { Fragment, h } from "preact";
import { openCards, pageChanged } from "./call.js";
import { Settle } from "./card.js";
import { Button, Icon } from "./controls.js";
import { Log } from "./log.js";
import type { View } from "./view.js";

function suggestions(json: string | null): string[] {
  try {
    return JSON.parse(json || "[]").map(String);
  } catch {
    console.error(`Pagehand: the suggestions attribute must be a JSON array of strings, not ${json}`);
    return [];
  }
}

function Greeting({ view: { chat, element, strings } }: { view: View }) {
  return (
    <div class="greeting" part="greeting">
      <Icon name="spark" />
      <p dir="auto">{element.getAttribute("greeting") || strings.greeting}</p>
      {suggestions(element.getAttribute("suggestions")).map((text) => (
        <Button key={text} label={text} look="suggestion" onClick={() => chat.send(text)} />
      ))}
    </div>
  );
}

/** "Approve all" under several cards, or a sign of life while the model is silent. */
function Outro({ view: { chat, strings } }: { view: View }) {
  const { state } = chat;
  const cards = openCards(state);
  const last = state.items.at(-1);
  if (cards.length > 1)
    return (
      <Settle stamp={cards.map((call) => `${call.card?.card} ${pageChanged(call, state)}`).join()}>
        {(unsettled) => (
          <Button
            label={strings.approveAll}
            look="primary all"
            disabled={unsettled || state.answering.length > 0}
            onClick={() => {
              for (const call of cards) chat.approve(call);
            }}
          />
        )}
      </Settle>
    );
  const active =
    cards.length ||
    (last?.kind === "answer" && last.streaming) ||
    (last?.kind === "call" && !("result" in last));
  return (
    state.busy &&
    state.status !== "refused" &&
    !active && (
      <div class="dots" role="img" aria-label={strings.working}>
        <i />
        <i />
        <i />
      </div>
    )
  );
}

function Banner({ view: { chat, strings } }: { view: View }) {
  const { status, problem } = chat.state;
  if (status === "elsewhere")
    return (
      <div class="note" part="note">
        <p>{strings.elsewhere}</p>
        <Button label={strings.takeOver} look="primary" onClick={() => chat.takeOver()} />
      </div>
    );
  if (problem && !problem.card)
    return (
      <div class="note danger" part="note">
        <p>
          {strings[problem.kind]} <small>{problem.detail}</small>
        </p>
      </div>
    );
  return (
    status === "reconnecting" && (
      <div class="note warning" part="note">
        <Icon name="spinner" />
        {strings.reconnecting}
      </div>
    )
  );
}

function Composer({ view: { chat, strings } }: { view: View }) {
  const { draft, busy } = chat.state;
  const send = () => chat.send(chat.state.draft);
  const onKeyDown = (event: KeyboardEvent) => {
    // Safari ends a composition before the Enter that confirms it, which then has only this key code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    send();
  };
  return (
    <div class="composer" part="composer">
      <textarea
        rows={draft.split("\n").length}
        dir={draft ? "auto" : undefined}
        enterkeyhint="send"
        aria-label={strings.message}
        placeholder={strings.placeholder}
        value={draft}
        onInput={(event) => chat.setDraft(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {busy && <Button icon="stop" look="stop" label={strings.stop} onClick={() => chat.stop()} />}
      {(draft || !busy) && (
        <Button icon="up" look="primary" label={strings.send} disabled={!draft.trim()} onClick={send} />
      )}
    </div>
  );
}

export function Conversation({ view }: { view: View }) {
  const { strings } = view;
  const { status, problem, items, scripted } = view.chat.state;
  if (status === "unsupported" && problem)
    return (
      <div class="blank" part="unsupported">
        <Icon name="alert" />
        <h3>{problem.kind === "absent" ? strings.unsupported : strings.setup}</h3>
        <p>{strings[problem.kind]}</p>
        <small>{problem.detail}</small>
      </div>
    );
  return (
    <>
      <Log view={view} intro={!items.length && <Greeting view={view} />} outro={<Outro view={view} />} />
      <div class="foot">
        <Banner view={view} />
        <Composer view={view} />
        {scripted && <small part="scripted">{strings.scripted}</small>}
      </div>
    </>
  );
}
