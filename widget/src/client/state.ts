/** What an interface draws. Each change gives a new object, and leaves unchanged items identical. */

import type { Ability, Summary } from "../wire.js";
import type { Item } from "./transcript.js";

export interface Problem {
  /**
   * `insecure`, `absent` and `blocked`: why WebMCP cannot be used. `signed-out` and `setup`: why the server
   * refuses the connection. `store`: the server cannot record. `refused`: it refused the last action.
   */
  kind: "insecure" | "absent" | "blocked" | "signed-out" | "setup" | "store" | "refused";
  /** In English, from the browser or the server. It may be empty. */
  detail: string;
  /** The card whose edit was refused. */
  card?: string;
}

export interface ChatState {
  /** `elsewhere` means that another tab has the conversation; `takeOver()` brings it here. */
  status: "closed" | "connecting" | "ready" | "reconnecting" | "elsewhere" | "unsupported" | "refused";
  problem?: Problem;
  conversation?: string;
  items: Item[];
  /** A turn is open, or about to be. */
  busy: boolean;
  /** Cards whose answer is on its way to the server. */
  answering: string[];
  /** The catalog's. A card that was opened at another revision says that the page changed. */
  revision: string;
  draft: string;
  scripted: boolean;
  /** Set after `browse()`. */
  conversations?: Summary[];
  /** Set after `survey()`, and then kept current. */
  abilities?: Ability[];
}
