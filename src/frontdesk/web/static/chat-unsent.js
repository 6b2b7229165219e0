// Messages that the server has not yet taken. They are kept in IndexedDB, which unlike local storage holds photos.

import { owner } from "./visitor.js";

const finished = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let database;

async function open() {
  const request = indexedDB.open(owner);
  request.onupgradeneeded = () => request.result.createObjectStore("unsent", { keyPath: "key" });
  return finished(request);
}

async function withStore(use) {
  try {
    const transaction = (await (database ??= open())).transaction("unsent", "readwrite");
    return await finished(use(transaction.objectStore("unsent")));
  } catch {
    return null; // Storage is blocked or full, so the message lasts as long as the page.
  }
}

export const keep = (message) => withStore((store) => store.put(message));
export const forget = (key) => withStore((store) => store.delete(key));

/** What earlier pages left, oldest first. */
export async function leftOver() {
  const messages = (await withStore((store) => store.getAll())) ?? [];
  return messages.sort((one, other) => one.writtenAt - other.writtenAt);
}
