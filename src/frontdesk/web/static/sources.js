const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** Lists a reply's sources under it, and makes each mark such as [1] open its passage. */
export function addSources(bubble, sources) {
  if (!sources.length) return;
  const passages = sources.map(passage);
  const walker = document.createTreeWalker(bubble, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    const pieces = text.data.split(/ ?\[(\d+)\]/);
    text.replaceWith(...pieces.map((piece, at) => (at % 2 ? mark(piece, passages[piece - 1]) : piece)));
  }
  const list = create("div", { className: "sources" });
  list.append(...passages);
  bubble.append(list);
}

function passage({ caption, html, url }, index) {
  const summary = create("summary", { textContent: `${index + 1}. ${caption}` });
  // The server renders this from Markdown, with raw HTML switched off.
  const quote = create("blockquote", { innerHTML: html });
  if (url) quote.append(create("a", { href: url, textContent: url }));
  const details = create("details");
  details.append(summary, quote);
  return details;
}

function mark(number, details) {
  if (!details) return ` [${number}]`;
  const open = () => {
    details.open = true;
    details.scrollIntoView({ block: "nearest" });
  };
  const label = details.firstChild.textContent;
  return create("button", { className: "mark", textContent: number, title: label, ariaLabel: label, onclick: open });
}
