import { probe } from "/probe/checks.js";
import { $, element } from "./dom.js";
import { offer } from "./tools.js";

const VERDICTS = { true: ["good", "Passed"], false: ["bad", "Failed"], null: ["muted", "Noted"] };

function drawFinding({ area, check, ok, observed }) {
  const [tone, verdict] = VERDICTS[ok];
  const cells = [area, check, observed, element("span", { className: `badge ${tone}` }, verdict)];
  return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
}

async function runProbe() {
  if ($("#run").disabled) throw new Error("The probe is already running.");
  $("#run").disabled = true;
  $("#summary").textContent = "Running…";
  const report = await probe();
  const count = (ok) => report.findings.filter((finding) => finding.ok === ok).length;
  const summary = `WebMCP is ${report.api === "polyfill" ? "a " : ""}${report.api} here: ${count(true)} passed, ${count(false)} failed.`;
  Object.assign($("#summary"), { textContent: summary, className: "" });
  $("#findings").replaceChildren(...report.findings.map(drawFinding));
  $("#browser").textContent = report.userAgent;
  $("#report").hidden = false;
  $("#run").disabled = false;
  return { summary, ...report };
}

$("#run").onclick = runProbe;
offer([
  {
    name: "run_probe",
    title: "Run probe",
    description: "Check what WebMCP does in this browser, and show and return the findings.",
    annotations: { readOnlyHint: true },
    execute: runProbe,
  },
]);
