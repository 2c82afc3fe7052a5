/** The package's main module. In a browser, importing it defines <pagehand-chat>. */

import { define } from "./element/element.js";

export type { CallItem } from "./client/transcript.js";
export type { CallRenderer, PagehandEventMap, Token } from "./element/contract.js";
export { PagehandChat } from "./element/element.js";
export type { PagehandAttributes } from "./element/jsx.js";
export type { Strings } from "./ui/strings.js";

// A bundler moves this file, so its own address says nothing about the server's.
define("/pagehand");
