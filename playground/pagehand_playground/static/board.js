import { checkText } from "./checks.js";
import { $, onSubmit } from "./dom.js";
import { exactly, offer } from "./tools.js";

const TITLE_LENGTH = 80;
let session = null;

/** Behind both the form and the tool. It trusts neither: a call can be under way as the session ends. */
function renameBoard({ title, ...extra }) {
  if (!session) throw new Error("No demo session is running. Start one first.");
  const unknown = Object.keys(extra);
  if (unknown.length) throw new Error(`Only the title can be set, not: ${unknown.join(", ")}.`);
  $("#title").textContent = checkText(title, "title", TITLE_LENGTH);
  return { title: $("#title").textContent };
}

const RENAME_BOARD = {
  name: "rename_board",
  title: "Rename board",
  description: "Change the title of the board on this page.",
  inputSchema: exactly({ title: { type: "string", title: "Title", minLength: 1, maxLength: TITLE_LENGTH } }),
  execute: renameBoard,
};

function toggleSession() {
  session?.abort();
  session = session ? null : new AbortController();
  if (session) offer([RENAME_BOARD], session.signal);
  draw();
}

function draw() {
  $("#session").textContent = session ? "Session running" : "No session";
  $("#session").className = `badge ${session ? "good" : "muted"}`;
  $("#toggle").textContent = session ? "End demo session" : "Start demo session";
  $(".problem").textContent = "";
}

$("#toggle").onclick = toggleSession;
onSubmit($("#rename"), renameBoard);
draw();
