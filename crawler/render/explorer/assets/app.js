const VIEWS = new Map([
  ["overview", ["Overview", overviewView]],
  ["matrix", ["Matrix", matrixView]],
  ["search", ["Files", searchView]],
  ["file", [null, fileView]],
]);
if (VERSIONS.length > 1) VIEWS.set("changes", ["Changes", changesView]);

const main = document.querySelector("main");
const searchInput = document.getElementById("search");
const versionSelect = document.getElementById("version");
let shown = null;

async function render() {
  const route = currentRoute();
  const model = await loadModel(knownVersion(route.v));
  const view = VIEWS.has(route.view) ? route.view : "overview";
  const isSamePlace = shown?.view === view && shown.file === route.file;
  const focusKey = document.activeElement?.dataset.key;
  const scrolled = main.querySelector("[data-keep-scroll]");
  const scroll = [scrolled?.scrollLeft ?? 0, scrolled?.scrollTop ?? 0];

  const tab = ([name, [label]]) =>
    label && h("a", { href: href({ view: name, v: model.name }), "aria-current": name === view && "page" }, label);
  fill(document.querySelector("nav"), [...VIEWS].map(tab));
  fill(main, await VIEWS.get(view)[1](model, route));
  document.title = `${main.querySelector("h1").textContent} · include graph`;
  versionSelect.value = model.name;
  const query = view === "search" ? (route.q ?? "") : "";
  if (searchInput.value !== query) searchInput.value = query;

  // On a narrow screen the matrix opens at its last columns, which most includes point to.
  const scroller = main.querySelector("[data-keep-scroll]");
  scroller?.scrollTo(...(isSamePlace ? scroll : [scroller.scrollWidth, 0]));
  if (!isSamePlace) scrollTo(0, 0);
  if (shown) restoreFocus(view, focusKey);
  shown = { view, file: route.file };
}

// Rendering replaces the focused element, which would throw a keyboard user back to the top.
function restoreFocus(view, key) {
  const active = document.activeElement;
  if (active === versionSelect || (active === searchInput && view === "search")) return;
  const twin = key && [...main.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  const answer = document.getElementById("behind");
  (answer ?? (twin || main)).focus({ preventScroll: true });
  if (answer && answer.getBoundingClientRect().top > innerHeight - 200) answer.scrollIntoView({ block: "center" });
}

searchInput.addEventListener("input", () => {
  const route = currentRoute();
  const target = href({ view: "search", v: knownVersion(route.v), q: searchInput.value });
  // One search is one step back, however many letters it took.
  history[route.view === "search" ? "replaceState" : "pushState"](null, "", target);
  render();
});
versionSelect.addEventListener("change", () => {
  location.hash = href({ ...currentRoute(), v: versionSelect.value });
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    searchInput.select();
    searchInput.focus();
  } else if (shown.view === "search") {
    steerResults(event, searchInput, main);
  }
});
addEventListener("hashchange", render);

fill(versionSelect, VERSIONS.map((name) => h("option", { value: name }, name)).reverse());
versionSelect.hidden = VERSIONS.length < 2;
render();
