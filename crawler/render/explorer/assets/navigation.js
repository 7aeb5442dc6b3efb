// Routes, history and keyboard control. The URL fragment says what is shown, so any view can be sent as a link.

const VISITS_KEPT = 30;

const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function href(route) {
  const entries = Object.entries(route).filter(([, value]) => value != null);
  return `#${new URLSearchParams(entries)}`.replaceAll("%2F", "/");
}

const fileHref = (model, node, more) => href({ view: "file", v: model.name, file: model.nodes[node], ...more });
const cutHref = (model, from, to) => href({ view: "cut", v: model.name, from, to });

const plainLink = (model, node, ...extra) => h("a.path", { href: fileHref(model, node) }, pathText(model.nodes[node]), extra);
const fileLink = (model, node) => plainLink(model, node, model.reasons[node] && badge("unsettled", model.reasons[node]));
const pathLink = (model, path) => fileLink(model, model.nodeAt.get(path));

// Opens in a new tab, so that the explorer keeps its place.
const outsideLink = (url, text) => h("a", { href: url, target: "_blank", rel: "noreferrer" }, text);

// Back and Forward return to a view as it was left, because each history entry keeps its elements.
class Visits {
  #kept = new Map();
  #current = null;

  constructor(container) {
    this.container = container;
  }

  // Saves the current view. Call this before the container's content is replaced.
  leave() {
    const scrollers = [document.scrollingElement, ...this.container.querySelectorAll("[data-scroller]")];
    this.#kept.delete(this.#current);
    this.#kept.set(this.#current, {
      elements: [...this.container.children],
      focus: this.container.contains(document.activeElement) ? document.activeElement : this.container,
      offsets: scrollers.map((scroller) => [scroller, scroller.scrollLeft, scroller.scrollTop]),
    });
    if (this.#kept.size > VISITS_KEPT) this.#kept.delete(this.#kept.keys().next().value);
  }

  // Restores the view of the current history entry. Returns false if none was saved.
  resume() {
    if (!history.state?.visit) history.replaceState({ visit: Math.random() }, "");
    this.#current = history.state.visit;
    const visit = this.#kept.get(this.#current);
    if (!visit) return false;
    fill(this.container, visit.elements);
    visit.focus.focus({ preventScroll: true });
    for (const [scroller, left, top] of visit.offsets) scroller.scrollTo(left, top);
    return true;
  }
}

function bindMatrixControls(matrix, closedHref) {
  const [head, body] = matrix.children;
  // The headings scroll sideways with the cells, but stay in view while the page scrolls down.
  head.addEventListener("scroll", () => (body.scrollLeft = head.scrollLeft));
  body.addEventListener("scroll", () => (head.scrollLeft = body.scrollLeft));

  // The cells are one stop for Tab; the arrow keys move within them.
  let tabStop = body.querySelector("[aria-current]") ?? body.querySelector("a");
  for (const link of body.querySelectorAll("a")) link.tabIndex = link === tabStop ? 0 : -1;
  const markColumn = ({ target }) => {
    head.querySelector(".marked")?.classList.remove("marked");
    head.querySelector(".headings").children[target.dataset.column]?.classList.add("marked");
  };
  body.addEventListener("mouseover", markColumn);
  body.addEventListener("focusin", (event) => {
    if (!event.target.matches("a")) return;
    tabStop.tabIndex = -1;
    tabStop = event.target;
    tabStop.tabIndex = 0;
    markColumn(event);
  });
  body.addEventListener("keydown", (event) => {
    if (event.key === "Escape") location.hash = closedHref;
    if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = neighbourOf(tabStop, event.key);
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}

// The matrix link that an arrow key leads to. Up and down keep to the column, or else take the nearest cell.
function neighbourOf(link, key) {
  const line = link.closest(".line");
  const own = [...line.querySelectorAll("a")];
  if (key === "ArrowLeft" || key === "ArrowRight") return own[own.indexOf(link) + (key === "ArrowLeft" ? -1 : 1)];
  const lines = [...line.parentElement.children];
  const ahead = key === "ArrowUp" ? lines.slice(0, lines.indexOf(line)).reverse() : lines.slice(lines.indexOf(line) + 1);
  if (!link.matches(".cell")) return ahead[0]?.querySelector("a");
  const distance = (cell) => Math.abs(cell.dataset.column - link.dataset.column);
  const rows = ahead.map((other) => [...other.querySelectorAll(".cell")]).filter((cells) => cells.length);
  return rows.flat().find((cell) => distance(cell) === 0) ?? rows[0]?.sort((a, b) => distance(a) - distance(b))[0];
}

// Arrow keys lead from an input through its results, and Enter opens the first.
function handleResultKeys(event, input, container) {
  const links = [...container.querySelectorAll(".results a.path:not(small a)")];
  const position = links.indexOf(event.target);
  if (event.target !== input && position < 0) return;
  if (event.key === "Enter" && event.target === input) links[0]?.click();
  else if (event.key === "ArrowDown") links[position + 1]?.focus();
  else if (event.key === "ArrowUp") (links[position - 1] ?? input).focus();
  else return;
  event.preventDefault();
}
