// Follows the workspace's events, for live pages, the waiting count and notifications.

import { follow } from "../events.js";
import "./forms.js";
import { refresh, refreshProblems } from "./live.js";

const $ = (id) => document.getElementById(id);
const title = document.title;
const session = document.querySelector("meta[name=csrf]").content;
const tabs = new BroadcastChannel(session);
const notified = new Set();
let offlineTimer;
let stale = false;
let refreshing = false;

function show({ connected, waiting, problems }) {
  if (connected) {
    clearTimeout(offlineTimer);
    offlineTimer = null;
    $("offline").hidden = true;
  } else {
    offlineTimer ??= setTimeout(() => ($("offline").hidden = false), 2000);
  }
  if (waiting !== undefined) {
    const count = waiting > 99 ? "99+" : waiting;
    Object.assign($("waiting"), { textContent: count, hidden: !waiting });
    document.title = waiting ? `(${count}) ${title}` : title;
  }
  if (problems && problems !== $("problems").dataset.shown) refreshProblems();
  if (!document.hidden && waiting !== undefined) refreshSoon();
}

/** A slow page rests longer between fetches, so that a room full of staff leaves the server time for turns. */
async function refreshSoon() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  while (stale) {
    stale = false;
    const started = performance.now();
    await refresh().catch(() => {}); // The next event tries again.
    await new Promise((resolve) => setTimeout(resolve, Math.min(20 * (performance.now() - started), 4000)));
  }
  refreshing = false;
}

function notify({ key, id, title, body }) {
  if (notified.has(key) || window.Notification?.permission !== "granted") return;
  notified.add(key);
  const path = `/console/conversations/${id}`;
  if (document.hasFocus() && location.pathname === path) return;
  try {
    new Notification(title, { body, tag: id, renotify: true }).onclick = () => window.open(path);
  } catch {
    // Phones allow notifications only from a service worker.
  }
}

function listen() {
  const share = (news) => {
    tabs.postMessage(news);
    show(news);
  };
  const open = async (signal) => {
    const response = await fetch("/console/events", { signal });
    if (response.redirected || response.status === 403) location.reload();
    return response;
  };
  return follow(open, {
    connected: (connected) => share({ connected }),
    changed({ waiting, problems, notices }) {
      share({ connected: true, waiting, problems });
      notices.forEach(notify);
    },
  });
}

if (document.querySelector("[data-staff]")) {
  tabs.onmessage = ({ data }) => show(data);
  // A browser opens only six connections to a server, so one tab listens for all.
  if (navigator.locks) navigator.locks.request(session, listen);
  else listen();
  document.addEventListener("visibilitychange", () => document.hidden || refresh());

  $("notify").hidden = window.Notification?.permission !== "default";
  $("notify").onclick = async () => ($("notify").hidden = (await Notification.requestPermission()) !== "default");
}
