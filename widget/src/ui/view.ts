import type { Chat } from "../client/chat.js";
import type { PagehandChat } from "../element/element.js";
import type { Strings } from "./strings.js";

/** What every part of the panel draws from. It stays the same object until the strings change. */
export interface View {
  chat: Chat;
  element: PagehandChat;
  strings: Strings;
}
