import vue from "@vitejs/plugin-vue";
import shared from "../common/vite.js";

const isCustomElement = (tag) => tag === "pagehand-chat";

export default { ...shared, plugins: [vue({ template: { compilerOptions: { isCustomElement } } })] };
