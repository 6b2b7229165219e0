import { follow } from "./events.js";
import { addSources } from "./sources.js";
import { hasWritten, request } from "./visitor.js";

const $ = (id) => document.getElementById(id);
const texts = JSON.parse($("texts").textContent);
let say = texts[document.documentElement.lang];
let lastId = 0;
let following;
let photos = [];
let sending = Promise.resolve();

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const plain = (text) => (text ? [element("p", { className: "plain", textContent: text })] : []);
const preview = (file) => element("img", { src: URL.createObjectURL(file), alt: say.photo });

/** Makes a change, and stays at the bottom unless the reader has scrolled up. */
function keepInView(change, always = false) {
  const scroller = $("scroller");
  const atBottom = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 120;
  change();
  if (atBottom || always) scroller.scrollTop = scroller.scrollHeight;
}

function useLanguage(language) {
  if (!texts[language]) return;
  say = texts[language];
  document.documentElement.lang = language;
  $("status").textContent = say.automated;
  $("welcome").textContent = say.welcome;
  $("text").placeholder = $("text").ariaLabel = say.placeholder;
  $("attach").ariaLabel = say.attach;
  $("send").ariaLabel = say.send;
}

// Showing what the server has.

function showMessage(message) {
  if (message.id <= lastId) return;
  lastId = message.id;
  useLanguage(message.language);
  const bubble = element("div", { className: `bubble ${message.role}${message.urgent ? " urgent" : ""}` });
  if (message.role === "staff") bubble.append(element("p", { className: "author", textContent: say.staff }));
  bubble.append(...message.photos.map(storedPhoto));
  // The server renders this from Markdown, with raw HTML switched off.
  if (message.html) bubble.insertAdjacentHTML("beforeend", message.html);
  else bubble.append(...plain(message.text));
  addSources(bubble, message.sources);
  bubble.append(...message.links.map(({ label, url }) => element("a", { className: "link", href: url }, label)));
  for (const link of bubble.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });

  keepInView(() => {
    if (message.role === "customer") document.querySelector(`#pending [data-key="${message.key}"]`)?.remove();
    else if (!message.urgent) $("activity").hidden = true;
    $("log").append(bubble);
    $("choices").replaceChildren(
      ...message.choices.map(({ id, label }) => element("button", { onclick: () => send(label, id) }, label)),
    );
  });
}

function storedPhoto(id) {
  const image = element("img", { alt: say.photo });
  request(`/photos/${id}`).then(async (response) => {
    if (response.ok) image.src = URL.createObjectURL(await response.blob());
  });
  return image;
}

function showActivity(activity) {
  keepInView(() => {
    $("activity").hidden = !activity;
    if (activity?.html) $("activity").innerHTML = activity.html;
    else if (activity) $("activity").replaceChildren(element("p", { className: "muted" }, say[activity.kind]));
  });
}

/** Resolves once the first try to connect is over, however it went. */
function listen() {
  return (following ??= new Promise((tried) => {
    follow((signal) => request(`/events?after=${lastId}`, { signal }), {
      message: showMessage,
      activity: showActivity,
      connected(yes) {
        $("status").textContent = yes ? say.automated : say.offline;
        tried();
      },
    });
  }));
}

// Sending.

function send(text, picked, files = []) {
  const key = crypto.getRandomValues(new Uint32Array(3)).join("-");
  const form = new FormData();
  form.set("id", key);
  form.set("text", text);
  if (picked) form.set("picked", picked);
  for (const file of files) form.append("photo", file);
  const bubble = element("div", { className: "bubble customer" }, ...files.map(preview), ...plain(text));
  bubble.dataset.key = key;
  keepInView(() => {
    $("problem").hidden = true;
    $("choices").replaceChildren();
    $("pending").append(bubble);
  }, true);
  enqueue(form, bubble);
}

/** One at a time, so that messages arrive as they were written. */
function enqueue(form, bubble) {
  sending = sending.then(async () => {
    await listen(); // A reply is streamed only to a page that was listening when its turn began.
    const response = await request("/messages", { method: "POST", body: form }).catch(() => null);
    if (response?.ok) return;
    if (form.has("photo") && [413, 429, undefined].includes(response?.status)) await sendIfUrgent(form);
    if (response && response.status < 500 && response.status !== 429) return refused(form, bubble, response);
    const retry = element("button", { className: "retry" }, say.not_sent);
    retry.onclick = () => {
      retry.remove();
      bubble.classList.remove("failed");
      enqueue(form, bubble);
    };
    bubble.classList.add("failed");
    keepInView(() => bubble.append(retry));
  });
}

/** Safety advice must not wait for photos that the server would not take. */
function sendIfUrgent(form) {
  const body = new URLSearchParams({ id: `${form.get("id")}-words`, text: form.get("text"), only_if_urgent: 1 });
  return request("/messages", { method: "POST", body }).catch(() => null);
}

async function refused(form, bubble, response) {
  const reason = await response.json().catch(() => ({}));
  bubble.remove();
  $("text").value = [form.get("text"), $("text").value].filter(Boolean).join("\n");
  choosePhotos([...form.getAll("photo"), ...photos]);
  Object.assign($("problem"), { textContent: reason.detail ?? response.statusText, hidden: false });
}

function choosePhotos(files) {
  photos = files;
  const remove = (file) => () => choosePhotos(photos.filter((other) => other !== file));
  const buttons = photos.map((file) => element("button", { onclick: remove(file), ariaLabel: say.remove }, preview(file)));
  keepInView(() => $("previews").replaceChildren(...buttons));
}

$("composer").onsubmit = (event) => {
  event.preventDefault();
  const text = $("text").value.trim();
  if (!text && !photos.length) return;
  send(text, null, photos);
  $("text").value = "";
  choosePhotos([]);
};
$("text").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("composer").requestSubmit();
};
$("attach").onclick = () => $("photos").click();
$("photos").onchange = (event) => {
  choosePhotos([...photos, ...event.target.files]);
  event.target.value = "";
  $("text").focus();
};

useLanguage(navigator.language.split("-")[0]);
if (hasWritten()) listen();
