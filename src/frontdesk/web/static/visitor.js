// Requests as this visitor. The secret stays in the browser's storage, so a reload finds the same conversation.

const base = location.pathname.replace(/\/$/, "");
const key = `frontdesk:${base}`;
const account = document.querySelector("meta[name=account-secret]");
let secret = account.content || remembered();
let rejected;
let issuing;

/** Names this chat and who is signed in to it, so that what the browser keeps for one person reaches no other. */
export const owner = `${key}:${account.dataset.id}`;
export const currentSecret = () => secret;

function remembered() {
  try {
    return localStorage.getItem(key);
  } catch {
    // A browser that blocks third-party cookies blocks a frame's storage too. The widget then keeps the secret.
    return parent === window ? null : location.hash.slice(1);
  }
}

/** Whether there is a secret, perhaps one that another tab was given since this page loaded. */
function hasSecret() {
  if (!secret && remembered() !== rejected) secret = remembered();
  return Boolean(secret);
}

/** Calls `start` once the visitor has written, in this tab or another. */
export function onceKnown(start) {
  const check = () => hasSecret() && start();
  addEventListener("storage", check);
  addEventListener("hashchange", check);
  check();
}

async function issue() {
  try {
    const response = await fetch(`${base}/visitors`, { method: "POST" });
    if (!response.ok) throw new Error(response.statusText);
    const issued = (await response.json()).secret;
    if (hasSecret()) return; // Another tab was quicker, and its conversation has begun.
    secret = issued;
    try {
      localStorage.setItem(key, secret);
    } catch {
      parent.postMessage({ secret }, "*"); // Only a site in `allowed_origins` can be the parent.
    }
  } finally {
    issuing = null;
  }
}

export async function request(path, options = {}, again = true) {
  if (!hasSecret()) await (issuing ??= issue());
  const used = secret;
  const response = await fetch(base + path, { ...options, headers: { Authorization: `Bearer ${used}` } });
  if (response.status !== 401 || !again) return response;
  if (account.content) {
    location.reload(); // They were signed out, and the page should say so.
    return response;
  }
  if (secret === used) [secret, rejected] = [null, used]; // The server's data was reset, so start afresh.
  return request(path, options, false);
}
