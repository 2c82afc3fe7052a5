import { checkChoice } from "./checks.js";
import { $, element } from "./dom.js";
import { exactly, offer } from "./tools.js";

const SIZES = { small: 9, medium: 12, large: 15 };
const SAUCES = ["tomato", "barbecue", "pesto"];
const TOPPINGS = ["mushroom", "olive", "pepper", "pepperoni", "pineapple"];
const MOST = 8;
const DOLLARS_A_PIECE = 0.25;
const pizza = {};

function describe() {
  const pieces = Object.entries(pizza.toppings).filter(([, count]) => count);
  const list = new Intl.ListFormat("en").format(pieces.map(([name, n]) => `${n} ${name}${n > 1 ? "s" : ""}`));
  return {
    size: pizza.size,
    sauce: pizza.sauce,
    toppings: Object.fromEntries(pieces),
    dollars: SIZES[pizza.size] + DOLLARS_A_PIECE * pieces.reduce((sum, [, count]) => sum + count, 0),
    summary: `A ${pizza.size} ${pizza.sauce} pizza with ${list || "no toppings"}`,
  };
}

function change(patch) {
  Object.assign(pizza, patch);
  draw();
  return describe();
}

const startOver = () => change({ size: "medium", sauce: "tomato", toppings: {} });
const setSize = ({ size }) => change({ size: checkChoice(size, "size", Object.keys(SIZES)) });
const setSauce = ({ sauce }) => change({ sauce: checkChoice(sauce, "sauce", SAUCES) });
const addTopping = ({ topping, count }) => adjust(topping, count, 1);
const removeTopping = ({ topping, count }) => adjust(topping, count, -1);

function adjust(topping, count, sign) {
  const now = pizza.toppings[checkChoice(topping, "topping", TOPPINGS)] ?? 0;
  if (!Number.isInteger(count) || count < 1) throw new Error("The count must be a whole number above zero.");
  const next = Math.max(0, now + sign * count);
  if (next > MOST) throw new Error(`A pizza takes ${MOST} pieces of each topping, and this one has ${now}.`);
  return change({ toppings: { ...pizza.toppings, [topping]: next } });
}

// Each piece has its own spot on a sunflower spiral, so none overlap and none move.
function drawPiece(topping, number) {
  const spot = ((number * 3) % MOST) * TOPPINGS.length + TOPPINGS.indexOf(topping);
  const reach = 73 * Math.sqrt((spot + 0.5) / (MOST * TOPPINGS.length));
  const piece = document.createElementNS("http://www.w3.org/2000/svg", "use");
  piece.setAttribute("href", `#${topping}`);
  piece.setAttribute("transform", `rotate(${spot * 137.5}) translate(${reach})`);
  return piece;
}

function draw() {
  const { size, sauce, dollars, summary } = describe();
  Object.assign($("#pizza").dataset, { size, sauce });
  for (const value of [size, sauce]) $(`[value=${value}]`).checked = true;
  $("#summary").textContent = summary;
  $("#price").textContent = `$${dollars.toFixed(2)}`;
  $("#placed").replaceChildren();
  for (const topping of TOPPINGS) {
    const count = pizza.toppings[topping] ?? 0;
    $(`#${topping}-row b`).textContent = count;
    $(`#${topping}-row .less`).disabled = count === 0;
    $(`#${topping}-row .more`).disabled = count === MOST;
    $("#placed").append(...Array.from({ length: count }, (_, number) => drawPiece(topping, number)));
  }
}

function drawChoice(name, value, action) {
  const onchange = () => action({ [name]: value });
  return element("label", {}, element("input", { type: "radio", name, value, onchange }), value);
}

function drawTopping(topping) {
  const row = $("#topping").content.firstElementChild.cloneNode(true);
  const one = { topping, count: 1 };
  row.id = `${topping}-row`;
  $("span", row).textContent = topping;
  Object.assign($(".less", row), { ariaLabel: `Less ${topping}`, onclick: () => removeTopping(one) });
  Object.assign($(".more", row), { ariaLabel: `More ${topping}`, onclick: () => addTopping(one) });
  return row;
}

$("#sizes").append(...Object.keys(SIZES).map((size) => drawChoice("size", size, setSize)));
$("#sauces").append(...SAUCES.map((sauce) => drawChoice("sauce", sauce, setSauce)));
$("#toppings").append(...TOPPINGS.map(drawTopping));
$("#start-over").onclick = startOver;
startOver();

const pieces = exactly({
  topping: { type: "string", title: "Topping", enum: TOPPINGS },
  count: { type: "integer", title: "Pieces", minimum: 1, maximum: MOST },
});

offer([
  {
    name: "get_pizza",
    title: "Read the pizza",
    description: "Return the pizza's size, sauce, toppings and price.",
    annotations: { readOnlyHint: true },
    execute: describe,
  },
  {
    name: "start_over",
    title: "Start over",
    description: "Replace the pizza with a medium tomato one that has no toppings.",
    execute: startOver,
  },
  {
    name: "set_size",
    title: "Set size",
    description: "Choose the pizza's size.",
    inputSchema: exactly({ size: { type: "string", title: "Size", enum: Object.keys(SIZES) } }),
    execute: setSize,
  },
  {
    name: "set_sauce",
    title: "Set sauce",
    description: "Choose the pizza's sauce.",
    inputSchema: exactly({ sauce: { type: "string", title: "Sauce", enum: SAUCES } }),
    execute: setSauce,
  },
  {
    name: "add_topping",
    title: "Add topping",
    description: "Add pieces of one topping to those already on the pizza.",
    inputSchema: pieces,
    execute: addTopping,
  },
  {
    name: "remove_topping",
    title: "Remove topping",
    description: "Take up to this many pieces of one topping off the pizza.",
    inputSchema: pieces,
    execute: removeTopping,
  },
]);
