// Previews the chosen file again whenever it or an option changes.

import { SCRIPTED } from "./live.js";

const [form, preview, progress, problem] = ["import", "preview", "progress", "problem"].map((id) => document.getElementById(id));
let latest;

async function send(submitter) {
  const request = (latest = { method: "POST", body: new FormData(form, submitter), headers: SCRIPTED });
  progress.textContent = submitter ? "Importing…" : "Reading the file…";
  problem.hidden = true;
  preview.inert = true;
  const response = await fetch(form.action, request).catch(() => null);
  const text = await response?.text();
  if (request !== latest) return;
  if (response?.redirected) return location.reload();
  const answer = response?.headers.get("content-type") === "application/json" ? JSON.parse(text) : null;
  if (answer?.location) return location.assign(answer.location);
  progress.textContent = "";
  preview.inert = false;
  preview.innerHTML = response?.ok ? text : "";
  problem.hidden = Boolean(response?.ok);
  problem.textContent = answer?.detail ?? "The file was not sent. If you have changed it, choose it again.";
}

form.addEventListener("change", ({ target }) => {
  if (target.type === "file") preview.replaceChildren();
  if (form.checkValidity()) send();
});

// Otherwise, choosing the same file after correcting it would not count as a change.
form.elements._file.addEventListener("click", ({ target }) => {
  target.value = "";
  preview.replaceChildren();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  send(event.submitter);
});
