/** Running one tool, and saying no more about the outcome than can be known. */

import type { Outcome } from "../wire.js";
import { executeTool } from "./native.js";
import type { Entry } from "./registry.js";

const THREW = /^Tool was executed but the invocation failed[^:]*:?\s*/;
const HIDDEN = "The tool threw an error. The browser hides its message, so the cause is not known.";
export const SUBMITTED = "The form was submitted, and the browser went on to its response.";

/** `onSubmit` is told when the tool's form is submitted. The handler starts before this function yields. */
export async function execute(
  { handle, form }: Entry,
  input: object,
  signal: AbortSignal,
  onSubmit: () => void,
): Promise<Outcome> {
  let submitted = false;
  const noteSubmit = (event: Event) => {
    if (event.target !== form) return;
    submitted = true;
    onSubmit();
  };
  // Captured at the root, ahead of any handler that stops the event.
  const root = form?.getRootNode();
  root?.addEventListener("submit", noteSubmit, true);
  try {
    return answered(await executeTool(handle, input, signal), !!form);
  } catch (error) {
    const message = String((error as Error)?.message ?? error);
    // The browser rejects after a handler that only prevents the default, although the work was done.
    if (submitted)
      return { status: "unknown", content: "The form was submitted, but the page gave no answer." };
    if (form && (signal.aborted || /cancelled/.test(message)))
      return {
        status: "cancelled",
        content: "The form was reset, changed or given up before it was submitted.",
      };
    if (form) return { status: "error", content: `The form was not submitted. ${message}` };
    if (signal.aborted)
      return { status: "unknown", content: "It was told to stop, but it had already started." };
    if (THREW.test(message)) return { status: "error", content: message.replace(THREW, "") || HIDDEN };
    return { status: "unknown", content: message };
  } finally {
    root?.removeEventListener("submit", noteSubmit, true);
  }
}

function answered(result: unknown, isForm: boolean): Outcome {
  // A real null is a form that navigated, or text with half a character in it.
  if (result === null)
    return {
      status: "ok",
      content: isForm ? SUBMITTED : "The tool ran, but the browser dropped its result.",
    };
  const content = typeof result === "string" ? result : JSON.stringify(result);
  if (content === undefined || content === "undefined") return { status: "ok" };
  return { status: content.includes('"isError"') && isError(content) ? "error" : "ok", content };
}

function isError(content: string): boolean {
  try {
    return JSON.parse(content).isError === true;
  } catch {
    return false;
  }
}
