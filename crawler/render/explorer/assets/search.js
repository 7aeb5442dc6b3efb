// Finding files, external headers and names by what people type or paste.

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

// `<vector>` names only the external header, if there is one, and `Ops.h` each file of that name.
function isNamedExactly(model, node, query) {
  const typed = spellingOf(query);
  if (model.isExternal(node)) return model.spellings[node] === typed;
  return `/${model.spellings[node]}`.endsWith(`/${typed}`) && !(query.includes("<") && model.nodeAt.has(`<${typed}>`));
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
  const [hits, names] = [search(model, query), findNames(model, query)];
  const externals = hits.filter((node) => model.isExternal(node)).length;
  const found = [
    hits.length > externals && counted(hits.length - externals, "file"),
    externals > 0 && counted(externals, "external header"),
    names.length > 0 && counted(names.length, "name"),
  ].filter(Boolean).join(", ");
  const status = spellingOf(query) ? `${found || "Nothing"} found for “${query.trim()}”.` : `All ${found || "0 found"}, the most reached first.`;
  const item = (node) => h("li", null, h("span", null, fileLink(model, node), kindBadge(model, node)), h("small", null, reachLinks(model, node)));
  const hasBoth = hits.length > 0 && names.length > 0;
  const cards = [
    hits.length > 0 && h("section.card", null, hasBoth && h("h2", null, "Files"), pagedList("ul.rows.results", hits, item, hasBoth ? 8 : 50)),
    names.length > 0 && h("section.card", null, hasBoth && h("h2", null, "Names"), pagedList("ul.rows.results.names", names, (hit) => nameItem(model, hit), hasBoth ? 6 : 20)),
  ];
  const isExactName = names[0]?.rank === 0 && placesOf(model, names[0].name)[0].kind !== "namespace";
  return [
    h("h1", null, "Search"),
    h("p.hint", { role: "status" }, prose(status), hits.length > 0 && model.gaps.length > 0 && " A count with + is a lower bound."),
    !query && model.nodes.length > model.files.length && hint(h("a", { href: href({ view: "search", v: model.name, q: "<" }) }, "List the external headers")),
    query && (!found || query.includes("<")) && unreadNotice(model),
    (!found || !model.names || (hits.length === 0 && !isExactName)) && namesCaveat(model, query),
    isExactName ? cards.reverse() : cards,
  ];
}

function reachLinks(model, node) {
  const link = (list, text) => h("a", { href: fileHref(model, node, { list }) }, text);
  return [link("reached-by", reachedByWords(model, node)), !model.isExternal(node) && [" · ", link("reaches", `reaches ${countOf(model, node, "reaches").figure}`)]];
}

// Nothing is meant to include a source, so a "0+" on each would only hide the counts that matter.
function reachedByWords(model, node) {
  const isPlainSource = !model.isHeaderOnly && model.sources.has(node) && model.reverseHintedEdges[node].length === 0;
  return isPlainSource ? "source file" : `reached by ${countOf(model, node, "reached-by").figure}`;
}
