<script>
import * as list from "../common/list.js";

let items = $state(list.FIRST_ITEMS);
let draft = $state("");
const anyUnpacked = $derived(items.some((item) => !item.packed));
const add = ({ name }) => list.add(items, name, save);
const pack = ({ name }) => list.pack(items, name, save);

function save(next) {
  items = next;
}

function submit(event) {
  event.preventDefault();
  add({ name: draft });
  draft = "";
}

$effect(() => list.register({ ...list.LIST_ITEMS, execute: () => items }));
$effect(() => list.register({ ...list.ADD_ITEM, execute: add }));
$effect(() => {
  if (anyUnpacked) return list.register({ ...list.PACK_ITEM, execute: pack });
});
</script>

<main>
  <h1>Packing list</h1>
  <form onsubmit={submit}>
    <input bind:value={draft} aria-label="Item" required>
    <button type="submit">Add</button>
  </form>
  <ul>
    {#each items as item (item.name)}
      <li>
        {item.name}
        <button type="button" disabled={item.packed} onclick={() => pack(item)}>{item.packed ? "Packed" : "Pack"}</button>
      </li>
    {/each}
  </ul>
  <pagehand-chat suggestions={list.SUGGESTIONS}></pagehand-chat>
</main>
