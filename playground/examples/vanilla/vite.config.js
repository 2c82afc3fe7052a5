export { default } from "../common/vite.js";
