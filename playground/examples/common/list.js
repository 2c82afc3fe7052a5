// What the four apps have in common: the tools without their handlers, and the list's rules.

const inputSchema = {
  type: "object",
  properties: { name: { type: "string", title: "Item", minLength: 1 } },
  required: ["name"],
};

export const LIST_ITEMS = {
  name: "list_items",
  title: "Read the list",
  description: "Return every item on the packing list, and whether it is packed.",
  annotations: { readOnlyHint: true },
};
export const ADD_ITEM = {
  name: "add_item",
  title: "Add item",
  description: "Add an item to the packing list. pack_item exists while any item is unpacked.",
  inputSchema,
};
export const PACK_ITEM = {
  name: "pack_item",
  title: "Pack item",
  description: "Mark an item on the list as packed.",
  inputSchema,
};

export const FIRST_ITEMS = [{ name: "passport", packed: true }];
export const SUGGESTIONS = JSON.stringify(["Add socks and pack them", "What is on my list?"]);

// The browser hides a thrown message from the caller, so a failure is a result.
const failure = (text) => ({ isError: true, content: [{ type: "text", text }] });

/** Gives `save` the list with the item added, and returns the tool's result. */
export function add(items, name, save) {
  if (!name?.trim()) return failure("The item needs a name.");
  if (items.some((item) => item.name === name)) return failure(`The list already has ${name}.`);
  save([...items, { name, packed: false }]);
  return { added: name };
}

/** Like `add`, for marking an item as packed. */
export function pack(items, name, save) {
  if (!items.some((item) => item.name === name)) return failure(`The list has no ${name}.`);
  save(items.map((item) => (item.name === name ? { name, packed: true } : item)));
  return { packed: name };
}

/** Registers a tool where WebMCP is on, and returns the function that removes it. */
export function register(tool) {
  const registration = new AbortController();
  document.modelContext?.registerTool(tool, { signal: registration.signal }).catch((error) => {
    // Removing a tool before its registration has settled rejects, as in React's StrictMode.
    if (!registration.signal.aborted) throw error;
  });
  return () => registration.abort();
}
