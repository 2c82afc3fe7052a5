// The dashboard's data and actions. Buttons and tools both call these.

import { checkChoice, checkText } from "../checks.js";
import { day } from "../dates.js";

export const PLANS = {
  Starter: { dollars: 0, projects: 5, pitch: "For trying things out" },
  Team: { dollars: 48, projects: 20, pitch: "For a team that ships" },
  Business: { dollars: 120, projects: 100, pitch: "For a whole company" },
};
export const VIEWS = ["projects", "billing"];
export const NAME_LENGTH = 60;
export const TITLE_LENGTH = 120;

const KEY = "playground-dashboard";
const seed = (id, name, done, titles) => ({
  id,
  name,
  tasks: titles.map((title, index) => ({ title, done: index < done })),
});

export const state = JSON.parse(sessionStorage.getItem(KEY)) ?? {
  view: "projects",
  query: "",
  plan: "Team",
  nextId: 4,
  projects: [
    seed(0, "Website redesign", 2, [
      "Audit the current pages",
      "Choose a type scale",
      "Build the pricing page",
    ]),
    seed(1, "Mobile app", 1, ["Sketch the onboarding", "Add offline sync", "Invite beta testers"]),
    seed(2, "Customer research", 2, [
      "Write the interview guide",
      "Run five interviews",
      "Share the findings",
    ]),
    seed(3, "Annual report", 0, ["Collect the figures", "Draft the summary", "Send it to the printer"]),
  ],
};

/** Fires `change`, whose `detail` is the project to draw attention to, if any. */
export const changes = new EventTarget();

function update(patch, project) {
  sessionStorage.setItem(KEY, JSON.stringify(Object.assign(state, patch)));
  changes.dispatchEvent(new CustomEvent("change", { detail: project }));
}

const reveal = (project) => update({ view: "projects", query: "" }, project);
const named = (name) => state.projects.find((project) => project.name.toLowerCase() === name.toLowerCase());
const describe = ({ name, tasks }) => ({ name, tasks });

function find(name) {
  const project = named(checkText(name, "project's name", NAME_LENGTH));
  if (project) return project;
  const names = state.projects.map((each) => each.name).join(", ") || "none";
  throw new Error(`There is no project called “${name}”. The projects are: ${names}.`);
}

function freeName(value, owner) {
  const name = checkText(value, "name", NAME_LENGTH);
  const holder = named(name);
  if (holder && holder !== owner) throw new Error(`There is already a project called “${holder.name}”.`);
  return name;
}

export function matchingProjects() {
  const matches = (text) => text.toLowerCase().includes(state.query.trim().toLowerCase());
  return state.projects.filter(
    ({ name, tasks }) => matches(name) || tasks.some(({ title }) => matches(title)),
  );
}

export const listProjects = () => ({ projects: state.projects.map(describe) });

export function searchProjects({ query }) {
  if (typeof query !== "string") throw new Error("The query must be text.");
  update({ view: "projects", query });
  return { projects: matchingProjects().map(describe) };
}

export function createProject({ name }) {
  const most = PLANS[state.plan].projects;
  if (state.projects.length >= most) throw new Error(`The ${state.plan} plan allows ${most} projects.`);
  const project = { name: freeName(name), id: state.nextId++, tasks: [] };
  state.projects.unshift(project);
  reveal(project);
  return { created: project.name };
}

export function renameProject({ project, name }) {
  const found = find(project);
  const was = found.name;
  found.name = freeName(name, found);
  reveal(found);
  return { was, name: found.name };
}

export function deleteProject({ project }) {
  const found = find(project);
  state.projects.splice(state.projects.indexOf(found), 1);
  reveal();
  return { deleted: found.name };
}

export function addTask({ project, title }) {
  const found = find(project);
  const task = { title: checkText(title, "title", TITLE_LENGTH), done: false };
  found.tasks.push(task);
  reveal(found);
  return { project: found.name, added: task.title };
}

export function markTask(task, done) {
  task.done = done;
  update({});
}

export function showView({ view }) {
  update({ view: checkChoice(view, "view", VIEWS) });
  return { view };
}

export function listInvoices() {
  const invoices = [0, 1, 2].map((age) => ({
    number: `INV-${1042 - age}`,
    date: day(-2 - 30 * age),
    dollars: PLANS.Team.dollars,
    status: age ? "Paid" : "Due",
  }));
  return { plan: state.plan, invoices };
}

export function changePlan({ plan }) {
  const { dollars, projects } = PLANS[checkChoice(plan, "plan", Object.keys(PLANS))];
  if (state.projects.length > projects) {
    throw new Error(`The ${plan} plan allows ${projects} projects, and you have ${state.projects.length}.`);
  }
  update({ plan });
  return { plan, dollars_per_month: dollars };
}
