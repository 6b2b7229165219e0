// Requests as this visitor. The secret stays in the browser's storage, so a reload finds the same conversation.

const base = location.pathname.replace(/\/$/, "");
const key = `frontdesk:${base}`;
const account = document.querySelector("meta[name=account-secret]").content;
let secret = account || remembered();
let issuing;

function remembered() {
  try {
    return localStorage.getItem(key);
  } catch {
    // A browser that blocks third-party cookies blocks a frame's storage too. The widget then keeps the secret.
    return parent === window ? null : location.hash.slice(1);
  }
}

async function issue() {
  try {
    const response = await fetch(`${base}/visitors`, { method: "POST" });
    if (!response.ok) throw new Error(response.statusText);
    secret = (await response.json()).secret;
    try {
      localStorage.setItem(key, secret);
    } catch {
      parent.postMessage({ secret }, "*"); // Only a site in `allowed_origins` can be the parent.
    }
  } finally {
    issuing = null;
  }
}

export const hasWritten = () => Boolean(secret);

export async function request(path, options = {}, again = true) {
  if (!secret) await (issuing ??= issue());
  const used = secret;
  const response = await fetch(base + path, { ...options, headers: { Authorization: `Bearer ${used}` } });
  if (response.status !== 401 || !again) return response;
  if (account) {
    location.reload(); // They were signed out, and the page should say so.
    return response;
  }
  if (secret === used) secret = null; // The server's data was reset, so start afresh.
  return request(path, options, false);
}
