/** The types of the element's properties and events. */

import type { Access } from "../client/link.js";
import type { CallItem } from "../client/transcript.js";
import type { Ended } from "../wire.js";

export type Token = Access["token"] | string | null;

/** Returns an element of the host's own making, or nothing for the usual look. */
export type CallRenderer = (call: CallItem) => Element | null | undefined;

/** The `detail` of each event, by its name without the `pagehand-` prefix. */
export interface Details {
  open: null;
  close: null;
  message: { text: string };
  answer: { text: string };
  card: CallItem;
  result: CallItem;
  end: { reason: Ended["reason"] };
}

export type PagehandEventMap = { [Name in keyof Details as `pagehand-${Name}`]: CustomEvent<Details[Name]> };

declare global {
  interface GlobalEventHandlersEventMap extends PagehandEventMap {}
}
