// The URL fragment holds the whole state, so that Back works and any view can be sent as a link.

const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function href(route) {
  const entries = Object.entries(route).filter(([, value]) => value != null);
  return `#${new URLSearchParams(entries)}`.replaceAll("%2F", "/");
}

const fileHref = (model, file) => href({ view: "file", v: model.name, file: model.paths[file] });

function fileLink(model, file) {
  const reason = model.reasons[file];
  return h(
    "a.path",
    { href: fileHref(model, file), title: reason },
    pathText(model.paths[file]),
    reason && h("span.badge", null, "unsettled"),
  );
}

const pathLink = (model, path) => fileLink(model, model.fileAt.get(path));
const arrow = () => h("span.arrow", { role: "img", "aria-label": "includes" }, " → ");
const joined = (items, separator) => items.map((item, n) => [n > 0 && separator(), item]);
