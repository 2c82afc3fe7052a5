import { toValue, watchEffect } from "vue";
import { register } from "../common/list.js";

/** Offers a tool while the component lives and `enabled` holds. */
export function useTool(tool, execute, enabled = true) {
  watchEffect((onCleanup) => {
    if (toValue(enabled)) onCleanup(register({ ...tool, execute }));
  });
}
