/** Registers tools until `signal` aborts. Without WebMCP it does nothing, and the page works by hand. */
export function offer(tools, signal) {
  for (const { execute, ...tool } of tools) {
    document.modelContext?.registerTool(
      { ...tool, execute: (input) => answer(() => execute(input)) },
      { signal },
    );
  }
}

/** The browser hides a thrown message from the caller, so a failure goes back as a result. */
export async function answer(action) {
  try {
    return await action();
  } catch (error) {
    return { isError: true, content: [{ type: "text", text: error.message }] };
  }
}

/** The schema of an object that has all of `properties` and no other. */
export function exactly(properties) {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}
