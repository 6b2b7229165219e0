// Keeps a page current: it is fetched again, and each element with `data-live` and an id takes its new children.

const sources = new WeakMap(); // Each child's HTML as the server sent it.
const regions = () => document.querySelectorAll("[data-live]");
let running;
let again = false;

export const SCRIPTED = { "X-Requested-With": "fetch" };

/** Resolves once the page shows everything that had happened when it was called. */
export function refresh() {
  again = true;
  return (running ??= catchUp().finally(() => (running = null)));
}

/** The banner is fetched by itself, since it is also on pages that are too slow to fetch again. */
export async function refreshProblems() {
  const response = await fetch("/console/problems", { headers: SCRIPTED }).catch(() => null);
  if (!response?.ok || response.redirected) return;
  document.getElementById("problems").outerHTML = await response.text();
  showLocalTimes();
}

async function catchUp() {
  while (again && regions().length) {
    again = false;
    const response = await fetch(location.href, { headers: SCRIPTED }).catch(() => null);
    if (response?.redirected) return location.reload();
    if (!response?.ok) return; // The next event tries again.
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    document.dispatchEvent(new Event("refreshing"));
    for (const region of regions()) update(region, fresh.getElementById(region.id));
    showLocalTimes();
    document.dispatchEvent(new Event("refreshed"));
  }
}

/** A child that has not changed is left alone, so that focus, selection and a playing voice note carry on. */
function update(region, fresh) {
  if (!fresh || region.querySelector("dialog[open]")) return;
  const unused = [...region.children];
  const wanted = [...fresh.children].map((child) => {
    const at = unused.findIndex((old) => sources.get(old) === child.outerHTML);
    sources.set(child, child.outerHTML);
    return at < 0 ? child : unused.splice(at, 1)[0];
  });
  const focused = document.activeElement.getAttribute("href");
  const hadFocus = unused.some((old) => old.contains(document.activeElement));
  for (const old of unused) old.remove();
  wanted.forEach((child, at) => region.children[at] === child || region.insertBefore(child, region.children[at] ?? null));
  if (hadFocus && focused) region.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

function showLocalTimes() {
  const full = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
  for (const time of document.querySelectorAll("time[data-style]:not([title])")) {
    const date = new Date(time.dateTime);
    const today = date.toDateString() === new Date().toDateString();
    time.title = full.format(date);
    time.textContent = time.dataset.style === "short" && today ? clock.format(date) : time.title;
  }
}

for (const region of regions()) for (const child of region.children) sources.set(child, child.outerHTML);
showLocalTimes();
