// Finding files and external headers by what people type or paste.

// The name in `#include <a.h>`, `"a.h"` or a compiler's `a.h:12:3:`, even while it is half typed.
function spellingOf(query) {
  const bare = query.trim().replace(/^#\s*(?:include(?:_next)?|import)\b\s*/, "");
  const quoted = bare.match(/^[<"]([^>"]*)/);
  const name = quoted ? quoted[1] : bare.replace(/:\d+(?::.*|,)?$/, "");
  return name.replaceAll("\\", "/").replace(/^(?:\.\.?\/)+/, "").trim().toLowerCase();
}

// Nodes whose name holds every word, the best fit first.
function search(model, query) {
  const terms = spellingOf(query).split(/\s+/).filter(Boolean);
  const wantsExternal = query.includes("<");
  const hits = matching(model, terms, wantsExternal);
  if (hits.length || terms.length === 0 || !terms.at(-1).includes("/")) return hits;
  // A path in someone's checkout begins with folders that the site does not know.
  const parts = terms.at(-1).split("/");
  for (let start = 1; start < parts.length && hits.length === 0; start++) {
    const tail = `/${parts.slice(start).join("/")}`;
    hits.push(...model.files.filter((file) => `/${model.spellings[file]}`.endsWith(tail)));
  }
  return hits;
}

function matching(model, terms, wantsExternal) {
  const last = terms.at(-1);
  const rank = (node) => {
    if (!last) return 0;
    const [path, typed] = [`/${model.spellings[node]}`, nameOf(last)];
    const name = nameOf(path);
    const isExternalAsTyped = wantsExternal && model.isExternal(node) && path === `/${last}`;
    return [isExternalAsTyped, path.endsWith(`/${last}`), name.startsWith(`${typed}.`), name.startsWith(typed), name.includes(typed), true].indexOf(true);
  };
  return (last || wantsExternal ? [...model.nodes.keys()] : model.files)
    .filter((node) => (last ? terms.every((term) => model.spellings[node].includes(term)) : wantsExternal === model.isExternal(node)))
    .map((node) => [node, rank(node)])
    .sort(([a, rankA], [b, rankB]) => rankA - rankB || model.reachedBy[b] - model.reachedBy[a])
    .map(([node]) => node);
}

function searchView(model, route) {
  const query = route.q ?? "";
  const hits = search(model, query);
  const externals = hits.filter((node) => model.isExternal(node)).length;
  const found = [
    hits.length > externals && counted(hits.length - externals, "file"),
    externals > 0 && counted(externals, "external header"),
  ].filter(Boolean).join(" and ");
  const status = spellingOf(query) ? `${found || "Nothing"} found for “${query.trim()}”.` : `All ${found || "0 found"}, the most reached first.`;
  const item = (node) => h("li", null, h("span", null, fileLink(model, node), kindBadge(model, node)), h("small", null, reachLinks(model, node)));
  return [
    h("h1", null, "Files"),
    h("p.hint", { role: "status" }, prose(status), hits.length > 0 && ` ${REACHES}`),
    !query && model.nodes.length > model.files.length && hint(h("a", { href: href({ view: "search", v: model.name, q: "<" }) }, "List the external headers")),
    query && (hits.length === 0 || query.includes("<")) && unreadNotice(model),
    hits.length > 0 && h("section.card", null, pagedList("ul.rows.results", hits, item)),
  ];
}

function reachLinks(model, node) {
  const link = (list, label) => h("a", { href: fileHref(model, node, { list }) }, `${label} ${countOf(model, node, list).figure}`);
  return [link("reached-by", "reached by"), !model.isExternal(node) && [" · ", link("reaches", "reaches")]];
}
