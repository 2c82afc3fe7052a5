// Draws the dashboard and wires its controls.

import "./dashboard/tools.js";
import * as workspace from "./dashboard/workspace.js";
import { spell } from "./dates.js";
import { $, element, onSubmit } from "./dom.js";

const { state, PLANS } = workspace;
const COLOURS = 5;
const dialog = $("#ask");
const viewButtons = document.querySelectorAll("[data-view]");

function ask({ title, note = "", label = "", value = "", submit }, action) {
  $("#ask-title").textContent = title;
  $("#ask-note").textContent = note;
  $("#ask-field").hidden = !label;
  $("#ask-field span").textContent = label;
  $("#ask-field input").value = value;
  $("#ask-submit").textContent = submit;
  $(".problem", dialog).textContent = "";
  onSubmit($("form", dialog), ({ text }) => {
    action(text);
    dialog.close();
  });
  dialog.showModal();
}

function drawTask(task, id) {
  const onchange = () => workspace.markTask(task, !task.done);
  const box = element("input", { id, type: "checkbox", checked: task.done, onchange });
  return element("li", {}, element("label", {}, box, element("span", {}, task.title)));
}

function drawProject({ id, name: project, tasks }) {
  const card = $("#project").content.firstElementChild.cloneNode(true);
  const done = tasks.filter((task) => task.done).length;
  const wire = (kind, ariaLabel, question, action) =>
    Object.assign($(`.${kind}`, card), {
      id: `${kind}-${id}`,
      ariaLabel,
      onclick: () => ask({ title: ariaLabel, ...question }, action),
    });
  card.id = `project-${id}`;
  card.dataset.colour = id % COLOURS;
  $(".initial", card).textContent = [...project][0].toUpperCase();
  $("h2", card).textContent = project;
  $("progress", card).value = done / (tasks.length || 1);
  $(".count", card).textContent = tasks.length ? `${done} of ${tasks.length}` : "No tasks yet";
  $("ul", card).append(...tasks.map((task, index) => drawTask(task, `task-${id}-${index}`)));
  wire("rename", `Rename ${project}`, { label: "Name", value: project, submit: "Rename" }, (name) =>
    workspace.renameProject({ project, name }),
  );
  wire(
    "delete",
    `Delete ${project}`,
    { note: "Its tasks go too. This cannot be undone.", submit: "Delete" },
    () => workspace.deleteProject({ project }),
  );
  wire("add", `Add task to ${project}`, { label: "Task", submit: "Add" }, (title) =>
    workspace.addTask({ project, title }),
  );
  return card;
}

function drawProjects() {
  const shown = workspace.matchingProjects();
  const tasks = state.projects.flatMap((project) => project.tasks);
  const open = tasks.filter((task) => !task.done).length;
  $("#search").value = state.query;
  $("#stat-projects").textContent = state.projects.length;
  $("#stat-open").textContent = open;
  $("#stat-done").textContent = `${Math.round((100 * (tasks.length - open)) / (tasks.length || 1))}%`;
  $("#projects").replaceChildren(...shown.map(drawProject));
  $("#no-projects").hidden = shown.length > 0;
  $("#no-projects").textContent = state.query ? `Nothing matches “${state.query}”.` : "No projects yet.";
}

function drawPlan([plan, { dollars, projects, pitch }]) {
  const current = plan === state.plan;
  const question = { title: `Switch to ${plan}`, note: `It costs $${dollars} a month.`, submit: "Switch" };
  const onclick = () => ask(question, () => workspace.changePlan({ plan }));
  return element(
    "article",
    { className: "plan card", ariaCurrent: current },
    element("h2", {}, plan),
    element("p", {}, element("b", {}, `$${dollars}`), " a month"),
    element("p", { className: "muted" }, `${pitch}. Up to ${projects} projects.`),
    element("button", { disabled: current, onclick }, current ? "Current plan" : question.title),
  );
}

function drawInvoice({ number, date, dollars, status }) {
  const badge = element("span", { className: `badge ${status === "Paid" ? "good" : "warn"}` }, status);
  const cells = [number, spell(date, { dateStyle: "medium" }), `$${dollars.toFixed(2)}`, badge];
  return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
}

function draw(changed) {
  const focused = document.activeElement.id;
  for (const button of viewButtons) {
    button.ariaCurrent = button.dataset.view === state.view;
    $(`#${button.dataset.view}-view`).hidden = button.dataset.view !== state.view;
  }
  $("#plan-name").textContent = `${state.plan} plan`;
  $("#plan-bar").value = state.projects.length / PLANS[state.plan].projects;
  $("#plan-usage").textContent = `${state.projects.length} of ${PLANS[state.plan].projects} projects`;
  drawProjects();
  $("#plans").replaceChildren(...Object.entries(PLANS).map(drawPlan));
  $("#invoices").replaceChildren(...workspace.listInvoices().invoices.map(drawInvoice));
  document.getElementById(focused)?.focus();
  if (changed) {
    $(`#project-${changed.id}`).classList.add("changed");
    $(`#project-${changed.id}`).scrollIntoView({ block: "nearest" });
  }
}

for (const button of viewButtons) button.onclick = () => workspace.showView(button.dataset);
$("#search").oninput = (event) => workspace.searchProjects({ query: event.target.value });
$("#new-project").onclick = () =>
  ask({ title: "New project", label: "Name", submit: "Create" }, (name) => workspace.createProject({ name }));
$("#ask-cancel").onclick = () => dialog.close();
workspace.changes.addEventListener("change", (event) => draw(event.detail));
draw();
