// Runs on the customer's site: a button, and the chat page in a frame. The server adds the call to `mount`.

function mount({ title, style }) {
  const chat = new URL(document.currentScript.src.replace(/\/widget\.js.*$/, ""));
  const key = `frontdesk-widget:${chat}`;
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  const frame = element("iframe", { title, hidden: true });
  const button = element("button", { ariaLabel: title, ariaExpanded: "false" });
  const unread = element("span", { hidden: true });
  const host = element("frontdesk-chat");
  const root = host.attachShadow({ mode: "open" });
  // A constructed sheet is not an inline style, so a site's content security policy allows it.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(style);
  root.adoptedStyleSheets = [sheet];
  button.append(unread);
  root.append(button);

  // All of the site's tabs share this. `seen` counts replies. `secret` is here only if the frame may not store it.
  const kept = { seen: 0, secret: "" };
  const recall = () => Object.assign(kept, withStorage(() => JSON.parse(localStorage.getItem(key))));
  let replies = 0;
  let unreadLabel = "";

  function withStorage(use) {
    try {
      return use();
    } catch {
      return null; // It is blocked, so the conversation lasts as long as the page.
    }
  }

  function keep(changes) {
    Object.assign(recall(), changes);
    withStorage(() => localStorage.setItem(key, JSON.stringify(kept)));
  }

  function load() {
    if (frame.isConnected) return;
    frame.src = `${chat}#${recall().secret}`;
    root.append(frame);
  }

  function count() {
    if (!frame.hidden && !document.hidden && replies) keep({ seen: replies });
    showCount();
  }

  function showCount() {
    const number = frame.hidden ? Math.max(replies - kept.seen, 0) : 0;
    Object.assign(unread, { textContent: number, hidden: !number });
    button.ariaLabel = number ? `${title}. ${unreadLabel} ${number}` : title;
  }

  function show(open) {
    load();
    frame.hidden = !open;
    button.ariaExpanded = String(open);
    (open ? frame : button).focus();
    count();
  }

  button.onclick = () => show(frame.hidden);
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== chat.origin) return;
    if (data.secret) keep({ secret: data.secret, seen: 0 });
    if (data.close) show(false);
    replies = data.replies ?? replies;
    unreadLabel = data.unreadLabel ?? unreadLabel;
    count();
  });
  document.addEventListener("visibilitychange", count);
  addEventListener("storage", (event) => {
    if (event.key !== key) return;
    const before = kept.secret;
    // Only the fragment changes, so the frame learns the other tab's secret without loading again.
    if (recall().secret !== before) frame.contentWindow?.location.replace(`${chat}#${kept.secret}`);
    loadIfKnown();
    showCount();
  });

  /** Someone who has chatted before may have a reply on its way. */
  function loadIfKnown() {
    if (recall().seen || kept.secret) load();
  }

  function start() {
    document.body.append(host);
    loadIfKnown();
  }

  if (document.body) start();
  else addEventListener("DOMContentLoaded", start);
}
