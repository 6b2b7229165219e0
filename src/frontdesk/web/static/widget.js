// Runs on the customer's site: a button, and the chat page in a frame. The server adds the call to `mount`.

function mount({ title, style }) {
  const chat = new URL(document.currentScript.src.replace(/\/widget\.js.*$/, ""));
  const key = `frontdesk-seen:${chat}`;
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

  let seen = stored(() => localStorage.getItem(key));
  let replies = 0;

  function stored(use) {
    try {
      return use();
    } catch {
      return null; // Storage is blocked, so replies count as new only until the page is left.
    }
  }

  function load() {
    if (frame.isConnected) return;
    frame.src = chat;
    root.append(frame);
  }

  function count() {
    if (!frame.hidden && replies) {
      seen = replies;
      stored(() => localStorage.setItem(key, seen));
    }
    Object.assign(unread, { textContent: replies - seen, hidden: replies <= seen });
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
    if (data.close) return show(false);
    replies = data.replies;
    count();
  });

  function start() {
    document.body.append(host);
    if (seen) load(); // They have chatted before, so a reply may be on its way.
  }

  if (document.body) start();
  else addEventListener("DOMContentLoaded", start);
}
