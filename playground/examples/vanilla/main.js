import "pagehand";
import "../common/style.css";
import * as list from "../common/list.js";

let items;
let removePackTool = null;

const add = ({ name }) => list.add(items, name, save);
const pack = ({ name }) => list.pack(items, name, save);

function save(next) {
  items = next;
  document.querySelector("ul").replaceChildren(...items.map(drawItem));
  if (items.some((item) => !item.packed)) {
    removePackTool ??= list.register({ ...list.PACK_ITEM, execute: pack });
  } else {
    removePackTool?.();
    removePackTool = null;
  }
}

function drawItem(item) {
  const row = document.createElement("li");
  const button = document.createElement("button");
  button.textContent = item.packed ? "Packed" : "Pack";
  button.disabled = item.packed;
  button.onclick = () => pack(item);
  row.append(item.name, button);
  return row;
}

document.querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  add(Object.fromEntries(new FormData(event.target)));
  event.target.reset();
};
document.querySelector("pagehand-chat").setAttribute("suggestions", list.SUGGESTIONS);
save(list.FIRST_ITEMS);
list.register({ ...list.LIST_ITEMS, execute: () => items });
list.register({ ...list.ADD_ITEM, execute: add });
