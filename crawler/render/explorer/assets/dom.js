// Building blocks. Every string becomes a text node, so no name from a site can be markup.

function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, children) {
  element.replaceChildren();
  for (const child of [children].flat(Infinity)) {
    if (child !== false && child != null) element.append(child);
  }
  return element;
}

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const folderOf = (path) => path.slice(0, path.lastIndexOf("/") + 1);
const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function pathText(path) {
  const breakable = folderOf(path).split(/(?<=\/)/).map((part) => [part, h("wbr")]);
  return [h("span.folder", null, breakable), h("span.name", null, nameOf(path))];
}

function card(title, hint, ...content) {
  return h("section.card", null, h("h2", null, title), hint && h("p.hint", null, hint), content);
}

function stat(value, label) {
  return h("div.stat", null, h("strong", null, value), h("span", null, label));
}

// Long lists grow on request, which keeps every view quick on any size of graph.
function pagedList(selector, items, render, first = 50) {
  const list = h(selector);
  let shown = 0;
  const more = h("button.more", { type: "button", onclick: () => grow(300, true) });
  function grow(step, takeFocus) {
    const added = items.slice(shown, (shown += step)).map(render);
    list.append(...added);
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    if (takeFocus) added[0].querySelector("a, summary")?.focus();
  }
  grow(first, false);
  return [list, more];
}
