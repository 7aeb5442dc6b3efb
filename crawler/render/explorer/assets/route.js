// The URL fragment says what is shown, so that Back works and any view can be sent as a link.

const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function href(route) {
  const entries = Object.entries(route).filter(([, value]) => value != null);
  return `#${new URLSearchParams(entries)}`.replaceAll("%2F", "/");
}

const fileHref = (model, node, more) => href({ view: "file", v: model.name, file: model.nodes[node], ...more });
const cutHref = (model, from, to) => href({ view: "cut", v: model.name, from, to });

function fileLink(model, node) {
  const reason = model.reasons[node];
  return h("a.path", { href: fileHref(model, node) }, pathText(model.nodes[node]), reason && badge("unsettled", reason));
}

const pathLink = (model, path) => fileLink(model, model.nodeAt.get(path));

// In a new tab, so that this one keeps its place.
const outsideLink = (url, text) => h("a", { href: url, target: "_blank", rel: "noreferrer" }, text);
