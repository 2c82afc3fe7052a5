/** The browser's API, in both of its generations. No other folder touches it. */

export interface Handle {
  name: string;
  title?: string;
  description: string;
  origin?: string;
  window?: Window;
  /** A JSON string in Chromium 153. */
  inputSchema?: unknown;
  annotations?: { readOnlyHint?: unknown; consequentialHint?: unknown; untrustedContentHint?: unknown };
}

interface ModelContext extends EventTarget {
  getTools(options?: { fromOrigins: string[] }): Promise<Handle[]>;
  executeTool(handle: Handle, input: object, options: { signal: AbortSignal }): Promise<unknown>;
}

/** Why this page cannot be used: not a secure context, no API, or an API that rejects. */
export class Unsupported extends Error {
  constructor(
    readonly why: "insecure" | "absent" | "blocked",
    detail = "",
  ) {
    super(detail);
  }
}

export function modelContext(): ModelContext {
  const api = (document as { modelContext?: ModelContext }).modelContext;
  if (api) return api;
  throw isSecureContext
    ? new Unsupported("absent")
    : new Unsupported("insecure", "Serve this page over HTTPS, or from localhost.");
}

export async function getTools(fromOrigins: string[]): Promise<Handle[]> {
  const api = modelContext();
  try {
    return await (fromOrigins.length ? api.getTools({ fromOrigins }) : api.getTools());
  } catch (error) {
    throw new Unsupported("blocked", String(error));
  }
}

export function schemaOf({ inputSchema }: Handle): unknown {
  return typeof inputSchema === "string" ? JSON.parse(inputSchema || "{}") : (inputSchema ?? {});
}

export function executeTool(handle: Handle, input: object, signal: AbortSignal): Promise<unknown> {
  // Some implementations want an object and others its JSON text, and nothing tells which. Trying one and
  // then the other could run a handler twice, so this value is both.
  const either = Object.defineProperty({ ...input }, Symbol.toPrimitive, {
    value: () => JSON.stringify(input),
  });
  return modelContext().executeTool(handle, either, { signal });
}
