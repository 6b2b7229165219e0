// Forms and dialogs, driven by attributes: data-stay, data-confirm, data-filter and data-opens.

import { refresh, SCRIPTED } from "./live.js";

const sending = new WeakSet();

export function toast(text) {
  const note = Object.assign(document.createElement("p"), { className: "toast", textContent: text });
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), 4000);
}

function showProblem(form, text) {
  if (!form.querySelector("input:not([type=hidden]), textarea, select")) return toast(text);
  const problem = Object.assign(document.createElement("p"), { className: "callout danger", role: "alert" });
  problem.textContent = text;
  form.prepend(problem);
}

async function send(form, submitter) {
  form.querySelector(":scope > [role=alert]")?.remove();
  const request = { method: "POST", body: new FormData(form, submitter), headers: SCRIPTED };
  const response = await fetch(form.getAttribute("action"), request).catch(() => null);
  if (response?.redirected) return showProblem(form, "You were signed out. Reload the page to sign in.");
  const answer = await response?.json().catch(() => null);
  if (!response?.ok) {
    if (form.querySelector("[type=file][multiple]")) refresh(); // Some of the files may have gone in.
    return showProblem(form, answer?.detail ?? "The server did not answer. Try again.");
  }
  if (answer.location) return location.assign(answer.location);
  if (answer.message) toast(answer.message);
  if (form.dispatchEvent(new CustomEvent("sent", { cancelable: true, detail: request.body }))) form.reset();
  form.closest("dialog")?.close();
  refresh();
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  if (!("stay" in form.dataset)) return;
  event.preventDefault();
  if (sending.has(form)) return;
  sending.add(form);
  await send(form, event.submitter).finally(() => sending.delete(form));
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-filter] :is(select, [type=checkbox])")) target.form.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
});

setTimeout(() => document.querySelector("[data-flash]")?.remove(), 6000);
