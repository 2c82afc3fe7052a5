import { useEffect, useEffectEvent } from "react";
import { register } from "../common/list.js";

/** Offers a tool while `enabled`. `handler` sees the latest render, with no new registration. */
export function useTool(tool, handler, enabled = true) {
  const execute = useEffectEvent(handler);
  useEffect(() => {
    if (enabled) return register({ ...tool, execute: (input) => execute(input) });
  }, [tool, enabled]);
}
