import { useState } from "react";
import * as list from "../common/list.js";
import { useTool } from "./useTool.js";

export function App() {
  const [items, setItems] = useState(list.FIRST_ITEMS);
  const add = ({ name }) => list.add(items, name, setItems);
  const pack = ({ name }) => list.pack(items, name, setItems);
  const anyUnpacked = items.some((item) => !item.packed);

  useTool(list.LIST_ITEMS, () => items);
  useTool(list.ADD_ITEM, add);
  useTool(list.PACK_ITEM, pack, anyUnpacked);

  return (
    <main>
      <h1>Packing list</h1>
      <form action={(fields) => add(Object.fromEntries(fields))}>
        <input name="name" aria-label="Item" required />
        <button type="submit">Add</button>
      </form>
      <ul>
        {items.map((item) => (
          <li key={item.name}>
            {item.name}
            <button type="button" disabled={item.packed} onClick={() => pack(item)}>
              {item.packed ? "Packed" : "Pack"}
            </button>
          </li>
        ))}
      </ul>
      <pagehand-chat suggestions={list.SUGGESTIONS} />
    </main>
  );
}
