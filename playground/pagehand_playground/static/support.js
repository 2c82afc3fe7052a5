// The API can exist and still refuse, so only a call shows whether it works.
try {
  await document.modelContext.getTools();
} catch {
  document.getElementById("no-webmcp").hidden = false;
}
