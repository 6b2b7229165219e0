// Scrolling, marking as read, and the composer.

import { SCRIPTED } from "./live.js";

const $ = (id) => document.getElementById(id);

// Choosing a conversation loads a page, and the list should stay where it was.
const query = new URLSearchParams(location.search);
query.delete("at");
$("rows").scrollTop = sessionStorage.getItem(`scroll:${query}`);
addEventListener("pagehide", () => sessionStorage.setItem(`scroll:${query}`, $("rows").scrollTop));

function followTranscript(transcript) {
  const toBottom = () => (transcript.scrollTop = transcript.scrollHeight);
  const sought = transcript.querySelector(".sought");
  if (sought) sought.scrollIntoView({ block: "center" });
  else toBottom();

  let height = transcript.clientHeight;
  let atBottom;
  const nearBottom = () => transcript.scrollHeight - transcript.scrollTop - height < 80;
  // A phone's keyboard, or a growing draft, takes room from the transcript.
  new ResizeObserver(() => {
    if (height === transcript.clientHeight) return;
    if (nearBottom()) toBottom();
    height = transcript.clientHeight;
  }).observe(transcript);
  document.addEventListener("refreshing", () => (atBottom = nearBottom()));
  document.addEventListener("refreshed", () => {
    if (atBottom) toBottom();
    markRead();
  });
  document.addEventListener("sent", ({ target }) => target.matches(".composer") && toBottom(), true);
  markRead();
}

function markRead() {
  if (!$("unread") || $("latest") || document.hidden) return;
  fetch($("unread").action, { method: "POST", body: new FormData($("unread")), headers: SCRIPTED }).catch(() => {});
}

function runComposer(form) {
  const { text, kind, key } = form.elements;
  const draft = `draft:${form.action}`;
  const toCustomer = text.placeholder;
  const newKey = () => (key.value = crypto.getRandomValues(new Uint32Array(3)).join("-"));
  const changed = () => {
    text.placeholder = kind.value === "note" ? "Write a note for your team…" : toCustomer;
    // The kind is kept with the text, so that a half-written note never comes back as a reply.
    if (text.value) sessionStorage.setItem(draft, JSON.stringify([kind.value, text.value]));
    else sessionStorage.removeItem(draft);
  };
  [kind.value, text.value] = JSON.parse(sessionStorage.getItem(draft)) ?? ["reply", ""];
  newKey();
  changed();

  form.addEventListener("input", changed);
  form.addEventListener("sent", (event) => {
    event.preventDefault();
    text.value = text.value.replace(event.detail.get("text"), ""); // They may have typed on meanwhile.
    newKey();
    changed();
    $("latest")?.click();
  });
  text.addEventListener("keydown", (event) => {
    // A phone's keyboard has no other way to start a new line.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    form.requestSubmit();
  });
}

if ($("transcript")) {
  runComposer(document.querySelector(".composer"));
  followTranscript($("transcript"));
}
