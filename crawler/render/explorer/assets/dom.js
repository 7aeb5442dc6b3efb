// Helpers that build elements. Every string becomes a text node, so no name from a site can be markup.

// Control characters, and the marks that would reorder the text around a name.
const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const PAGE_STEP = 300;

// Creates an element from a selector such as "p.hint". Children may be nested arrays; false and null are skipped.
function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name === "style") Object.entries(value).forEach((entry) => element.style.setProperty(...entry));
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, children) {
  element.replaceChildren();
  for (const child of [children].flat(Infinity)) {
    if (child !== false && child != null) element.append(typeof child === "string" ? child.replace(UNPRINTABLE, "\ufffd") : child);
  }
  return element;
}

const hint = (...content) => h("p.hint", null, content);
const notice = (...content) => h("p.notice", null, content);
const badge = (text, title) => h("span.badge", { title }, text);

function card(title, explanation, ...content) {
  return h("section.card", null, h("h2", null, title), explanation && hint(explanation), content);
}

// Marks the element that the URL asks for. The page scrolls to it and gives it the focus.
function asAnswer(element) {
  element.id = "answer";
  element.tabIndex = -1;
  return element;
}

// A tile with a number and its label. `link` holds the attributes of an anchor, which make the tile clickable.
function stat(value, label, detail, link) {
  const content = [h("strong", null, value), h("span", null, label), detail && h("small", null, detail)];
  return h(link ? "a.stat" : "div.stat", link, content);
}

// A <details> whose content is built when it is first opened.
function fold(selector, summary, build, isOpen = false) {
  const details = h(selector, { open: isOpen }, h("summary", null, summary));
  const unfold = () => details.append(h("div.unfolded", null, build()));
  if (isOpen) unfold();
  else details.addEventListener("toggle", unfold, { once: true });
  return details;
}

// A list that shows its `first` items and grows on request, which keeps views quick on a graph of any size.
function pagedList(selector, items, render, first = 50) {
  const list = h(selector);
  const more = h("button.more", { type: "button", onclick: () => grow(PAGE_STEP)[0].querySelector("a, summary")?.focus() });
  function grow(step) {
    const added = items.slice(list.children.length, list.children.length + step).map(render);
    list.append(...added);
    const left = items.length - list.children.length;
    more.hidden = left === 0;
    more.textContent = left > PAGE_STEP ? `Show ${PAGE_STEP} of ${number(left)} more` : `Show ${left} more`;
    return added;
  }
  grow(items.length <= first + 2 ? items.length : first);
  return [list, !more.hidden && more];
}

// "a, b, c and 56 more", where a click on the last words shows the rest.
function someOf(items, render, first = 6) {
  const comma = () => ", ";
  if (items.length <= first + 1) return joined(items.map(render), comma);
  const open = () => {
    const rest = h("span", { tabindex: "-1" }, ", ", joined(items.slice(first).map(render), comma));
    tail.replaceWith(rest);
    rest.focus({ preventScroll: true });
  };
  const tail = h("span", null, " ", h("button.inline.rest", { type: "button", onclick: open }, `and ${number(items.length - first)} more`));
  return [joined(items.slice(0, first).map(render), comma), tail];
}

const joined = (items, separator) => items.map((item, n) => [n > 0 && separator(), item]);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
