/** What just happened, told once to the host page and once to a screen reader. */

import type { ChatState } from "../client/state.js";
import type { CallItem } from "../client/transcript.js";
import type { Shell } from "../element/element.js";
import type { Event } from "../wire.js";
import { endWords } from "./log.js";
import { plainText } from "./markdown.js";
import type { Strings } from "./strings.js";

const callOf = ({ items }: ChatState, id: string) => items.findLast((item) => item.id === id) as CallItem;

export function tellHost({ emit }: Shell, event: Event, state: ChatState): void {
  if (event.type === "message") emit("message", { text: event.text });
  if (event.type === "step" && event.text) emit("answer", { text: event.text });
  if (event.type === "asked") emit("card", callOf(state, event.call));
  if (event.type === "result") emit("result", callOf(state, event.call));
  if (event.type === "ended") emit("end", { reason: event.reason });
}

/** The words for an event that the visitor must hear of. */
export function spoken(event: Event, state: ChatState, strings: Strings): string | undefined {
  if (event.type === "step") return event.text && plainText(event.text);
  if (event.type === "asked") return `${strings.asking}: ${callOf(state, event.call).title}.`;
  if (event.type === "sent" && event.deadline === null) return strings.submit;
  if (event.type === "result" && /error|unknown/.test(event.status))
    return `${callOf(state, event.call).title}: ${strings[event.status]}.`;
  if (event.type === "ended" && event.reason !== "done" && event.reason !== "interrupted")
    return endWords(event.reason, strings);
}

/** The words for a lasting trouble. A refused edit has its own alert, beside its fields. */
export function trouble({ status, problem }: ChatState, strings: Strings): string | undefined {
  if (problem && !problem.card) return strings[problem.kind];
  if (status === "reconnecting" || status === "elsewhere") return strings[status];
}
