import { followTogether } from "./chat-stream.js";
import * as storage from "./chat-unsent.js";
import { addSources } from "./sources.js";
import { onceKnown, request } from "./visitor.js";

const DOUBLE_TAP_MS = 600;
// These refusals come from the server's general limits, or from a proxy, and so name no text.
const REFUSAL_BY_STATUS = { 400: "too_many_photos", 413: "too_many_photos", 429: "busy" };

const $ = (id) => document.getElementById(id);
const texts = JSON.parse($("texts").textContent);
let say = texts[document.documentElement.lang];
let lastId = 0;
let following;
let catchUp;
let photos = [];
let choices = [];
let tapped = false;
const unsent = new Map(); // By key, in the order of writing.
let sending = Promise.resolve();
let retryTimer;
let retryPause = 0;

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const plain = (text) => (text ? [element("p", { className: "plain", textContent: text })] : []);
const bubbleOf = (key, list = "pending") => $(list).querySelector(`[data-key="${CSS.escape(key)}"]`);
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
  if (message.after > lastId) return catchUp(); // The tab that passed it on is ahead of this one.
  lastId = message.id;
  useLanguage(message.language);
  const bubble = element("div", { className: `bubble ${message.role}${message.urgent ? " urgent" : ""}` });
  bubble.dataset.key = message.key;
  if (message.role === "staff") bubble.append(element("p", { className: "author", textContent: say.staff }));
  bubble.append(...message.photos.map(storedPhoto));
  // The server renders this, with raw HTML switched off.
  if (message.html) bubble.insertAdjacentHTML("beforeend", message.html);
  else bubble.append(...plain(message.text));
  addSources(bubble, message.sources);
  bubble.append(...message.links.map(({ label, url }) => element("a", { className: "link", href: url }, label)));
  for (const link of bubble.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });

  keepInView(() => {
    if (message.role === "customer") bubbleOf(message.key)?.remove();
    else if (!message.urgent) $("activity").hidden = true;
    $("log").append(bubble);
    choices = message.choices;
    showChoices();
  });
}

/** After a tap, the next buttons may appear under the finger, so they take no tap until they can have been seen. */
function showChoices() {
  const choose = (choice) => () => {
    tapped = true;
    send(choice.label, choice.id);
  };
  const offered = $("pending").childElementCount ? [] : choices;
  const buttons = offered.map((each) => element("button", { onclick: choose(each), disabled: tapped }, each.label));
  $("choices").replaceChildren(...buttons);
  if (!tapped || !buttons.length) return;
  setTimeout(() => {
    for (const button of buttons) button.disabled = false;
    if (buttons[0].isConnected) tapped = false;
  }, DOUBLE_TAP_MS);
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
  let refusal;
  let wasConnected = false;
  const open = async (signal) => {
    refusal = null;
    const response = await request(`/events?after=${lastId}`, { signal });
    refusal = namedRefusal(response);
    return response;
  };
  return (following ??= new Promise((tried) => {
    catchUp = followTogether(open, {
      message: showMessage,
      activity: showActivity,
      connected(yes) {
        $("status").textContent = yes ? say.automated : (refusal ?? say.offline);
        tried();
        // A chat that polls connects every few seconds, which is no reason to try again so soon.
        if (yes && !wasConnected && $("pending").querySelector(".failed")) sendUnsent();
        wasConnected = yes;
      },
    });
  }));
}

/** Why the server refused, in the chat's language, if it has a text for that. */
function namedRefusal(response) {
  return say[`refused.${response.headers.get("Refusal") ?? REFUSAL_BY_STATUS[response.status]}`];
}

// Sending.

function send(text, picked, files = []) {
  const key = crypto.getRandomValues(new Uint32Array(3)).join("-");
  const message = { key, text, picked, files, writtenAt: performance.timeOrigin + performance.now() };
  $("problem").hidden = true;
  storage.keep(message);
  enqueue(message);
  sendUnsent();
}

function enqueue(message) {
  const { key, text, files } = message;
  if (bubbleOf(key, "log")) return storage.forget(key); // It arrived, though the page that sent it never heard.
  if (bubbleOf(key)) return;
  unsent.set(key, message);
  const bubble = element("div", { className: "bubble customer" }, ...files.map(preview), ...plain(text));
  bubble.dataset.key = key;
  keepInView(() => {
    $("pending").append(bubble);
    showChoices();
  }, true);
}

/** One at a time and oldest first. One that fails holds up no other, because the next may tell of a danger. */
function sendUnsent() {
  sending = sending.then(async () => {
    clearTimeout(retryTimer);
    for (const message of [...unsent.values()]) await deliver(message);
    retryPause = unsent.size ? Math.min(retryPause * 2 || 2000, 60_000) : 0;
    if (unsent.size) retryTimer = setTimeout(sendUnsent, retryPause);
  });
}

async function deliver(message) {
  const form = new FormData();
  form.set("id", message.key); // With it, the server takes a message once, however many tries and tabs send it.
  form.set("text", message.text);
  if (message.picked) form.set("picked", message.picked);
  for (const file of message.files) form.append("photo", file);
  await listen(); // A reply is streamed only to a page that was listening when its turn began.
  const response = await request("/messages", { method: "POST", body: form }).catch(() => null);
  if (message.files.length && [413, 429, undefined].includes(response?.status)) await sendIfHazard(form);
  const temporary = [401, 408, 429].includes(response?.status) || response?.status >= 500;
  if (!response || (temporary && !response.headers.has("Refusal"))) return showFailed(message.key, true);
  unsent.delete(message.key);
  storage.forget(message.key);
  if (response.ok) showFailed(message.key, false);
  else giveBack(message, namedRefusal(response) ?? say["refused.other"]);
}

/** Safety advice must not wait for photos that the server would not take. */
function sendIfHazard(form) {
  const body = new URLSearchParams({ id: `${form.get("id")}-words`, text: form.get("text"), only_if_hazard: 1 });
  return request("/messages", { method: "POST", body }).catch(() => null);
}

function showFailed(key, failed) {
  const bubble = bubbleOf(key);
  if (!bubble || bubble.classList.contains("failed") === failed) return;
  bubble.classList.toggle("failed", failed);
  if (failed) keepInView(() => bubble.append(element("button", { className: "retry", onclick: sendUnsent }, say.not_sent)));
  else bubble.querySelector(".retry").remove();
}

/** Puts the page back as it was before a message that the server will not take. */
function giveBack({ key, text, picked, files }, reason) {
  bubbleOf(key)?.remove();
  if (!picked) $("text").value = [text, $("text").value].filter(Boolean).join("\n");
  choosePhotos([...files, ...photos]);
  keepInView(() => {
    Object.assign($("problem"), { textContent: reason, hidden: false });
    showChoices();
  });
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
onceKnown(listen);
addEventListener("online", sendUnsent);
for (const message of await storage.leftOver()) enqueue(message);
sendUnsent();
