// What every page does around its own content.

import { $ } from "./dom.js";

// The API can exist and still refuse, so only a call shows whether it works.
try {
  await document.modelContext.getTools();
} catch {
  $("#no-webmcp").hidden = false;
}

const makeRoom = () => document.body.classList.toggle("chatting", $("pagehand-chat").opened);
await customElements.whenDefined("pagehand-chat");
addEventListener("pagehand-open", makeRoom);
addEventListener("pagehand-close", makeRoom);
makeRoom();
