<script setup>
import { computed, ref } from "vue";
import * as list from "../common/list.js";
import { useTool } from "./useTool.js";

const items = ref(list.FIRST_ITEMS);
const draft = ref("");
const anyUnpacked = computed(() => items.value.some((item) => !item.packed));
const add = ({ name }) => list.add(items.value, name, save);
const pack = ({ name }) => list.pack(items.value, name, save);

function save(next) {
  items.value = next;
}

function submit() {
  add({ name: draft.value });
  draft.value = "";
}

useTool(list.LIST_ITEMS, () => items.value);
useTool(list.ADD_ITEM, add);
useTool(list.PACK_ITEM, pack, anyUnpacked);
</script>

<template>
  <main>
    <h1>Packing list</h1>
    <form @submit.prevent="submit">
      <input v-model="draft" aria-label="Item" required>
      <button type="submit">Add</button>
    </form>
    <ul>
      <li v-for="item in items" :key="item.name">
        {{ item.name }}
        <button type="button" :disabled="item.packed" @click="pack(item)">{{ item.packed ? "Packed" : "Pack" }}</button>
      </li>
    </ul>
    <pagehand-chat :suggestions="list.SUGGESTIONS" />
  </main>
</template>
