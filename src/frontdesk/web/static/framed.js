// The chat page's side of the widget. Only a site in `allowed_origins` can frame it.

const $ = (id) => document.getElementById(id);

if (parent === window) {
  $("text").focus();
} else {
  const tell = (news) => parent.postMessage(news, "*");
  const texts = JSON.parse($("texts").textContent);
  const count = () =>
    tell({
      replies: $("log").querySelectorAll(".bubble:not(.customer)").length,
      unreadLabel: texts[document.documentElement.lang].unread,
    });
  new MutationObserver(count).observe($("log"), { childList: true });
  addEventListener("keydown", ({ key }) => key === "Escape" && tell({ close: true }));

  // While the widget is closed the page has no size, and cannot scroll to what arrives.
  new IntersectionObserver(([{ isIntersecting }]) => {
    if (!isIntersecting) return;
    $("scroller").scrollTop = $("scroller").scrollHeight;
    if (document.hasFocus() && !matchMedia("(pointer: coarse)").matches) $("text").focus();
  }).observe($("scroller"));
}
