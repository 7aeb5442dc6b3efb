// Shows the view that the URL names, and runs the header's controls.

const VIEWS = new Map([
  ["overview", { tab: "Overview", draw: overviewView }],
  ["matrix", { tab: "Matrix", draw: matrixView }],
  ["search", { tab: "Search", draw: searchView }],
  ["file", { draw: fileView }],
  ["cut", { draw: cutView }],
]);
if (VERSIONS.length > 1) VIEWS.set("changes", { tab: "Changes", draw: changesView });

const header = document.querySelector("header");
const main = document.querySelector("main");
const searchInput = document.getElementById("search");
const versionSelect = document.getElementById("version");
const visits = new Visits(main);
let shown = null; // The route of the view on screen.

async function render() {
  const hash = location.hash;
  const route = currentRoute();
  if (!VIEWS.has(route.view)) route.view = "overview";
  const model = await loadModel(knownVersion(route.view === "changes" ? (route.to ?? route.v) : route.v));
  const content = await VIEWS.get(route.view).draw(model, route);
  // The reader may have moved on while a part was being decoded.
  if (hash !== location.hash) return;

  drawHeader(model, route);
  if (shown) visits.leave();
  if (!visits.resume()) show([unknownVersionNotice(route, model), content], route);
  const heading = main.querySelector("h1").textContent;
  document.title = `${heading} · ${heading === model.title ? "include graph" : model.title}`;
  shown = { ...route, v: model.name };
}

function drawHeader(model, route) {
  const tab = ([view, { tab }]) =>
    tab && h("a", { href: href({ view, v: model.name }), "aria-current": view === route.view && "page" }, tab);
  const home = CONTENTS.home ?? href({ view: "overview", v: model.name });
  fill(header.querySelector("nav"), [h("a.project", { href: home }, model.title), [...VIEWS].map(tab)]);
  versionSelect.value = model.name;
  versionSelect.hidden = VERSIONS.length < 2 || route.view === "changes";
  const query = route.view === "search" ? (route.q ?? "") : "";
  if (searchInput.value !== query) searchInput.value = query;
  measureHeader();
}

function measureHeader() {
  document.documentElement.style.setProperty("--header", `${header.offsetHeight}px`);
}

function unknownVersionNotice({ v }, model) {
  return v != null && !VERSIONS.includes(v) && notice(`This report does not hold version ${v}, so it shows ${model.label}.`);
}

// Draws a new view. If only a detail of the view changed, the scroll position and the focus stay.
function show(content, route) {
  const isSamePlace = shown?.view === route.view && shown.file === route.file && !["cut", "search"].includes(route.view);
  const active = document.activeElement;
  const left = main.querySelector("[data-scroller]")?.scrollLeft;
  fill(main, content);
  if (!isSamePlace) scrollTo(0, 0);
  // A narrow matrix opens at its last columns, which most includes point to.
  for (const scroller of main.querySelectorAll("[data-scroller]")) scroller.scrollLeft = isSamePlace ? left : scroller.scrollWidth;

  const answer = document.getElementById("answer");
  if (answer) reveal(answer);
  if (active === versionSelect || (active === searchInput && route.view === "search")) return;
  // Drawing replaced the focused element, which would throw a keyboard user back to the top.
  const key = active.dataset.key;
  const replacement = key && isSamePlace && [...main.querySelectorAll("[data-key]")].find((element) => element.dataset.key === key);
  (replacement || answer || main).focus({ preventScroll: true });
}

function reveal(element) {
  const isTall = element.offsetHeight > innerHeight - header.offsetHeight;
  element.scrollIntoView({ block: isTall ? "start" : "nearest", inline: "nearest" });
}

searchInput.addEventListener("input", () => {
  const target = href({ view: "search", v: versionSelect.value, q: searchInput.value });
  // A search makes one history entry, however many letters are typed.
  history[currentRoute().view === "search" ? "replaceState" : "pushState"](null, "", target);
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
  } else if (shown?.view === "search") {
    handleResultKeys(event, searchInput, main);
  }
});
addEventListener("popstate", render);
addEventListener("resize", measureHeader);

history.scrollRestoration = "manual";
fill(versionSelect, VERSIONS.map((name) => h("option", { value: name }, name)).reverse());
render();
