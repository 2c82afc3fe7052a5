// The host page's tools. Each run is noted in `ran`.

window.ran = [];
window.widget = document.querySelector("pagehand-chat");

window.register = (name, tool = {}, options = {}) =>
  document.modelContext?.registerTool(
    {
      name,
      description: `The ${name} tool.`,
      ...tool,
      execute: (input, call) => {
        ran.push([name, input]);
        return tool.execute?.(input, call) ?? { done: true };
      },
    },
    options,
  );

register("list_projects", {
  title: "List projects",
  description: "Lists every project with its status.",
  annotations: { readOnlyHint: true },
  execute: () => ["Apollo", "Borealis"],
});

register("create_project", {
  title: "Create project",
  description: "Adds a project to the dashboard.",
  inputSchema: {
    type: "object",
    properties: {
      name: { type: "string", minLength: 1, description: "Shown on the dashboard." },
      seats: { type: "integer", maximum: 50 },
      plan: { type: "string", enum: ["free", "team"] },
      isPrivate: { type: "boolean" },
      due_date: { type: "string", format: "date" },
      tags: { type: "array", items: { type: "string" } },
    },
    required: ["name"],
  },
});

register("delete_project", {
  title: "Delete project",
  description: "Deletes a project and all of its tasks.",
  annotations: { consequentialHint: true },
});

register("slow", {
  title: "Build report",
  annotations: { readOnlyHint: true },
  execute: () => new Promise((resolve) => (window.finish = resolve)),
});

register("broken", {
  title: "Sync calendar",
  annotations: { readOnlyHint: true },
  execute: () => Promise.reject(new Error("No calendar")),
});
