// Building blocks. Every string becomes a text node, so no name from a site can be markup.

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

// Controls, and the marks that would reorder the text around a name.
const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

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

// What the link asked for. The page scrolls to it and gives it the focus.
function asAnswer(element) {
  element.id = "answer";
  element.tabIndex = -1;
  return element;
}

// A figure with its label. With `link`, the attributes of an anchor, it opens what it counts.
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

const PAGE_STEP = 300;

// Long lists grow on request, which keeps every view quick on any size of graph.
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

// "a, b, c and 56 more", where the last words open the rest.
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
