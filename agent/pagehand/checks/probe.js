// Finds out what this browser's WebMCP really does, with tools of its own that it removes again.

const PATIENCE_MS = 3000;
const SCHEMA = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };

const show = (value) => JSON.stringify(value) ?? "undefined";
const describe = (error) => `${error?.name ?? "Error"}: ${error?.message ?? error}`;
const rejection = (promise) => promise.then(() => null, describe);

function within(promise, what) {
  const late = new Promise((_, reject) => setTimeout(reject, PATIENCE_MS, new Error(`no ${what}`)));
  return Promise.race([promise, late]);
}

// What one check needs. Its tools and listeners go when `signal` aborts.
function bench(context, name, signal, format) {
  const listed = async () => (await context.getTools()).filter((tool) => tool.name === name);
  const register = async (execute, more = {}, until = signal) => {
    const tool = { name, description: "A probe.", inputSchema: SCHEMA, execute, ...more };
    await context.registerTool(tool, { signal: until });
    return (await listed())[0];
  };
  const encode = (input) => (format.strings ? JSON.stringify(input) : input);
  const run = async (tool, input = { n: 1 }, options = {}) =>
    context.executeTool(tool, encode(input), options);
  const heard = (type) => new Promise((resolve) => context.addEventListener(type, resolve, { signal }));
  return { context, name, signal, format, listed, register, run, heard };
}

// Each check returns [ok, what was observed]. `ok` is null where browsers may differ.
const CHECKS = {
  registration: {
    async "A tool registers"({ register, listed }) {
      await register(() => "");
      const count = (await listed()).length;
      return [count === 1, `listed ${count} time${count === 1 ? "" : "s"}`];
    },
    async "A second tool of the same name"({ register }) {
      await register(() => "");
      return [null, (await rejection(register(() => ""))) ?? "accepted"];
    },
    async "A form registers"({ name, signal, listed, heard }) {
      const form = Object.assign(document.createElement("form"), { hidden: true });
      form.setAttribute("toolname", name);
      form.setAttribute("tooldescription", "A probe.");
      signal.addEventListener("abort", () => form.remove());
      const changed = heard("toolchange");
      document.body.append(form);
      await rejection(within(changed, "toolchange"));
      return [null, (await listed()).length ? "listed" : "not listed"];
    },
  },
  discovery: {
    async "The schema comes back"({ register }) {
      const { inputSchema } = await register(() => "");
      const text = typeof inputSchema === "string";
      return [
        (text ? inputSchema : show(inputSchema)) === show(SCHEMA),
        text ? "as a JSON string" : "as an object",
      ];
    },
    async "Annotations come back"({ register }) {
      const annotations = { readOnlyHint: true, consequentialHint: true, untrustedContentHint: true };
      const tool = await register(() => "", { annotations });
      const kept = Object.keys(annotations).filter((key) => tool.annotations?.[key] === true);
      return [kept.includes("readOnlyHint"), kept.join(", ") || "none"];
    },
  },
  execution: {
    async "Argument format"({ context, register, format }) {
      let received;
      const tool = await register((input) => {
        received = input;
      });
      const accepted = [];
      for (const [label, input] of Object.entries({ object: { n: 1 }, "JSON string": '{"n":1}' })) {
        received = undefined;
        await rejection((async () => context.executeTool(tool, input))());
        if (received?.n === 1) accepted.push(label);
      }
      format.strings = !accepted.includes("object");
      return [accepted.length > 0, accepted.join(" or ") || "neither an object nor a JSON string"];
    },
    async "Result format"({ register, run }) {
      const result = await run(await register(() => ({ n: 2 })));
      const text = typeof result === "string";
      return [
        (text ? result : show(result)) === '{"n":2}',
        `${text ? "string" : typeof result} ${text ? result : show(result)}`,
      ];
    },
    async "Arguments that break the schema"({ register, run }) {
      return [null, (await rejection(run(await register(() => ""), { n: "one" }))) ?? "reach the handler"];
    },
    async "A thrown error"({ register, run }) {
      const error = await rejection(
        run(await register(() => Promise.reject(new Error("thrown by the probe")))),
      );
      if (!error) return [false, "looks like success"];
      return [
        true,
        `rejects, ${error.includes("thrown by the probe") ? "with" : "without"} the page's message`,
      ];
    },
    async "Cancelling a call"({ register, run }) {
      const caller = new AbortController();
      let signalled;
      const heard = new Promise((resolve) => (signalled = resolve));
      const tool = await register((_, options) => {
        options?.signal?.addEventListener("abort", signalled);
        caller.abort();
        return new Promise(() => {});
      });
      const ended = rejection(run(tool, { n: 1 }, { signal: caller.signal }));
      const [call, handler] = await Promise.all(
        [ended, heard].map((each) => rejection(within(each, "answer"))),
      );
      return [
        null,
        `the call ${call ? "stays pending" : "ends"}, and the handler is ${handler ? "not " : ""}signalled`,
      ];
    },
  },
  events: {
    async "toolchange on registration"({ register, heard }) {
      await within(Promise.all([heard("toolchange"), register(() => "")]), "toolchange");
      return [true, "fired"];
    },
    async "toolactivated on a call"({ register, run, heard }) {
      const activated = heard("toolactivated");
      await run(await register(() => ""));
      return [null, (await rejection(within(activated, "toolactivated"))) ? "not fired" : "fired"];
    },
  },
  removal: {
    async "Aborting the registration"({ register, listed, heard }) {
      const registration = new AbortController();
      await register(() => "", {}, registration.signal);
      const changed = heard("toolchange");
      registration.abort();
      await within(changed, "toolchange");
      return (await listed()).length ? [false, "still listed"] : [true, "unlisted, and toolchange fired"];
    },
    async "Calling a removed tool"({ register, run }) {
      const registration = new AbortController();
      const tool = await register(() => "", {}, registration.signal);
      registration.abort();
      const error = await rejection(run(tool));
      return [error !== null, error ?? "it ran"];
    },
  },
};

async function availability(context) {
  if (!context) {
    return [
      "absent",
      `document.modelContext is undefined${isSecureContext ? "" : ", and the page is not a secure context"}`,
    ];
  }
  const refusal = await rejection((async () => context.getTools())());
  if (refusal) return ["blocked", refusal];
  return String(context.getTools).includes("[native code]")
    ? ["native", "native"]
    : ["polyfill", "a polyfill"];
}

/**
 * @returns {Promise<{
 *   userAgent: string,
 *   api: "native" | "polyfill" | "blocked" | "absent",
 *   findings: {area: string, check: string, ok: boolean | null, observed: string}[],
 * }>} `ok` is null for a finding that is neither good nor bad.
 */
export async function probe() {
  const context = document.modelContext;
  const [api, observed] = await availability(context);
  const findings = [{ area: "api", check: "document.modelContext", ok: api === "native", observed }];
  const format = { strings: false };
  for (const [area, checks] of api === "native" || api === "polyfill" ? Object.entries(CHECKS) : []) {
    for (const [check, attempt] of Object.entries(checks)) {
      const cleanup = new AbortController();
      const tools = bench(context, `pagehand_probe_${findings.length}`, cleanup.signal, format);
      const [ok, observed] = await attempt(tools).catch((error) => [false, describe(error)]);
      findings.push({ area, check, ok, observed });
      cleanup.abort();
      await context.getTools(); // Delivers this check's toolchange events before the next one listens.
    }
  }
  return { userAgent: navigator.userAgent, api, findings };
}
