// A page's tools. Each run of a handler is noted in localStorage, which reloads and other tabs share.

window.runs = () => JSON.parse(localStorage.runs ?? "[]");
const registrations = {};

window.register = (name, handler, more = {}) => {
  registrations[name]?.abort();
  registrations[name] = new AbortController();
  const execute = (input, options) => {
    localStorage.runs = JSON.stringify([...runs(), more.label ?? name]);
    return handler(input, options);
  };
  const inputSchema = { type: "object", properties: { n: { type: "integer" } } };
  const tool = { name, description: `Does ${name}`, inputSchema, execute, ...more };
  return document.modelContext.registerTool(tool, { signal: registrations[name].signal });
};
window.unregister = (name) => registrations[name].abort();
window.readOnly = { annotations: { readOnlyHint: true } };

/** A handler that ends when the test calls `finish()`, and ignores its signal. */
window.slow = (input, { signal }) => {
  signal.onabort = () => {
    window.signalled = true;
  };
  return new Promise((resolve) => {
    window.finish = () => resolve(input);
  });
};

window.restored = false;
addEventListener("pageshow", (event) => {
  window.restored = event.persisted;
});

if (document.modelContext && location.pathname === "/next") {
  addEventListener("load", () => setTimeout(() => register("late", () => "late tool", readOnly), 900));
} else if (document.modelContext) {
  register("read", () => "the reading", readOnly);
  register("write", (input) => input);
}
