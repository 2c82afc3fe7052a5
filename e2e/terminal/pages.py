"""Small pages for the command line's tests. OTHER stands for a second site, which gets its own process."""

# ruff: noqa: E501

PRELUDE = """<!doctype html><meta charset=utf-8><title>Test page</title><script>
const tool = (name, execute, more = {}, options = {}) =>
  document.modelContext.registerTool({name, description: `Does ${name}.`, execute, ...more}, options);
const readOnly = {annotations: {readOnlyHint: true}};
const tell = (what) => fetch(`/told/${what}`);
const never = () => new Promise(() => {});
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.hasAttribute("action")) return;
  event.preventDefault();
  const answer = {form: form.getAttribute("toolname"), at: location.search};
  if (form.id !== "mute") event.respondWith(Promise.resolve({...answer, ...Object.fromEntries(new FormData(form))}));
});
</script><body>"""

FORM = (
    """<form toolname=NAME tooldescription="A form."><input name=who required><button>Send</button></form>"""
)

PAGES = {
    "/empty": "<p>No tools.",
    "/shop": """<h1>Shop</h1><p id=count>0</p><script>
let count = 0, extra;
const by = {type: "object", properties: {by: {type: "integer", minimum: 1}}, required: ["by"]};
tool("add", ({by}) => ({count: document.querySelector("#count").textContent = count += by}), {title: "Add", inputSchema: by});
tool("count", () => ({count}), readOnly);
tool("echo", (input) => input, readOnly);
tool("fail", () => { throw new RangeError("Out of stock"); });
tool("fail_object", () => { throw {code: 7}; });
tool("fail_softly", () => ({isError: true, content: [{type: "text", text: "No such order"}]}));
tool("slow", (_, {signal}) => { tell("started"); signal.onabort = () => tell("aborted"); return never(); });
tool("open", () => { extra = new AbortController(); tool("extra", () => "extra ran", {}, extra); return "opened"; });
tool("close", () => { extra.abort(); return "closed"; });
tool("leave", () => { location.href = "/late"; return never(); });
tool("next", () => { location.href = "/late"; return "on my way"; });
tool("odd", () => "half \\ud83d \\x1b[2J", readOnly);
tool("question", () => confirm("Sure?"));
</script>""",
    "/late": """<h1>Late</h1><script>
onload = () => setTimeout(() => { tool("late", () => "late ran", readOnly); tool("back", () => history.back()); }, 400);
</script>""",
    "/broken": """<script>tool("good", () => 1); tool("bad", () => 2, {inputSchema: {type: "nonsense"}});
tool("array", () => 4, {inputSchema: [1]});
tool("deep", () => 3, {inputSchema: Array(1500).fill().reduce((not) => ({not}), {})})</script>""",
    "/nested": """<iframe sandbox=allow-scripts allow="tools *" src=/child></iframe><iframe src=OTHER/child></iframe>
<iframe allow=tools src=OTHER/inner></iframe>""",
    "/inner": "<iframe src=/child></iframe>",
    "/polyfill": """<script>Object.defineProperty(document, "modelContext", {value: {getTools: async () => []}})</script>""",
    "/frames": """<iframe name=near src="/child?near"></iframe><iframe allow=tools src="OTHER/child?far"></iframe>
<script>
tool("where", () => "top");
tool("drop", ({index}) => document.querySelectorAll("iframe")[index].remove() ?? "dropped");
tool("point", ({index, url}) => new Promise((onload) =>
  Object.assign(document.querySelectorAll("iframe")[index], {onload, src: url})).then(() => "loaded"));
</script>""",
    "/child": FORM.replace("NAME", "sign")
    + """<script>tool("where", () => location.search); tool("hang", never)</script>""",
    "/forms": FORM.replace("NAME", "first")
    + FORM.replace("NAME", "second")
    + FORM.replace("NAME", "auto toolautosubmit")
    + FORM.replace("NAME", "mute id=mute")
    + FORM.replace("NAME", "away action=/late")
    + """<form toolname=login tooldescription="Log in.">
<input name=user><input name=secret type=password><button>Go</button></form>""",
    "/board": """<h1>Untitled</h1><button id=start>Start</button><button id=end>End</button>
<input id=title><select id=size><option>Small<option value=l>Large</select><input id=public type=checkbox>
<p id=summary></p><p hidden id=secret>Hidden words</p>
<button id=covered>Under</button><div id=lid style="position: relative; top: -30px; height: 40px"></div>
<script>
let session;
const $ = (selector) => document.querySelector(selector);
function rename({title}) {
  if (typeof title !== "string" || !title.trim()) throw new Error("The title is blank");
  return {title: $("h1").textContent = title, items: [{id: 7}]};
}
const inputSchema = {type: "object", properties: {title: {type: "string"}}};
$("#start").onpointerdown = () => tool("rename", rename, {inputSchema}, session = new AbortController());
$("#end").onclick = () => session.abort();
oninput = () => $("#summary").textContent = [$("#title").value, $("#size").value, $("#public").checked];
</script>""",
}
