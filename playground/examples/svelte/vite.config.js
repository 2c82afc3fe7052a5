import { svelte } from "@sveltejs/vite-plugin-svelte";
import shared from "../common/vite.js";

export default { ...shared, plugins: [svelte({ configFile: false })] };
