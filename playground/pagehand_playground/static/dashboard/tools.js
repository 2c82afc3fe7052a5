// The dashboard's WebMCP tools. Each `execute` is the function that the matching button calls.

import { exactly, offer } from "../tools.js";
import * as workspace from "./workspace.js";

const project = { type: "string", title: "Project", description: "The name of an existing project." };
const name = { type: "string", title: "Name", minLength: 1, maxLength: workspace.NAME_LENGTH };

offer([
  {
    name: "list_projects",
    title: "List projects",
    description: "List every project with its tasks.",
    annotations: { readOnlyHint: true },
    execute: workspace.listProjects,
  },
  {
    name: "search_projects",
    title: "Search projects",
    description:
      "Show and return the projects whose name or tasks contain some text. An empty query shows all.",
    inputSchema: exactly({ query: { type: "string", title: "Query" } }),
    annotations: { readOnlyHint: true },
    execute: workspace.searchProjects,
  },
  {
    name: "create_project",
    title: "Create project",
    description: "Create a new, empty project.",
    inputSchema: exactly({ name }),
    execute: workspace.createProject,
  },
  {
    name: "rename_project",
    title: "Rename project",
    description: "Give an existing project a new name.",
    inputSchema: exactly({ project, name: { ...name, title: "New name" } }),
    execute: workspace.renameProject,
  },
  {
    name: "delete_project",
    title: "Delete project",
    description: "Delete a project and all of its tasks. This cannot be undone.",
    inputSchema: exactly({ project }),
    annotations: { consequentialHint: true },
    execute: workspace.deleteProject,
  },
  {
    name: "add_task",
    title: "Add task",
    description: "Add an open task to an existing project.",
    inputSchema: exactly({
      project,
      title: { type: "string", title: "Task", minLength: 1, maxLength: workspace.TITLE_LENGTH },
    }),
    execute: workspace.addTask,
  },
  {
    name: "show_view",
    title: "Switch view",
    description: "Open a view. The tools for invoices and plans exist only while the billing view is open.",
    inputSchema: exactly({ view: { type: "string", title: "View", enum: workspace.VIEWS } }),
    // It changes what is shown, and no data.
    annotations: { readOnlyHint: true },
    execute: workspace.showView,
  },
]);

const BILLING_TOOLS = [
  {
    name: "list_invoices",
    title: "List invoices",
    description: "Return the current plan and the invoices, newest first.",
    annotations: { readOnlyHint: true },
    execute: workspace.listInvoices,
  },
  {
    name: "change_plan",
    title: "Change plan",
    description: "Move the workspace to another plan, which changes the monthly price.",
    inputSchema: exactly({ plan: { type: "string", title: "Plan", enum: Object.keys(workspace.PLANS) } }),
    annotations: { consequentialHint: true },
    execute: workspace.changePlan,
  },
];

let billing = null;

function followView() {
  if (workspace.state.view !== "billing") {
    billing?.abort();
    billing = null;
  } else if (!billing) {
    billing = new AbortController();
    offer(BILLING_TOOLS, billing.signal);
  }
}

workspace.changes.addEventListener("change", followView);
followView();
