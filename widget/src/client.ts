/** The package's `pagehand/client`: the conversation with no interface. */

export { Chat, type ChatOptions } from "./client/chat.js";
export type { ChatState, Problem } from "./client/state.js";
export type { AnswerItem, CallItem, EndItem, Item, MessageItem } from "./client/transcript.js";
export type { Ability, Event as ChatEvent, Summary, Tool } from "./wire.js";
