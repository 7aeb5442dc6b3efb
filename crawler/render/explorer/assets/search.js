// The Search view: finds files and external headers, and then C or C++ names as `crawl where` does.

// The name in `#include <a.h>`, `"a.h"` or a compiler's `a.h:12:3:`, even while it is half typed.
function spellingOf(query) {
  const bare = query.trim().replace(/^#\s*(?:include(?:_next)?|import)\b\s*/, "");
  const quoted = bare.match(/^[<"]([^>"]*)/);
  const name = quoted ? quoted[1] : bare.replace(/:\d+(?::.*|,)?$/, "");
  return name.replaceAll("\\", "/").replace(/^(?:\.\.?\/)+/, "").trim().toLowerCase();
}

// The nodes whose names contain every word of the query, the best match first.
function search(model, query) {
  const terms = spellingOf(query).split(/\s+/).filter(Boolean);
  const wantsExternal = query.includes("<");
  const hits = matchingNodes(model, terms, wantsExternal);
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

function matchingNodes(model, terms, wantsExternal) {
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

const lastPart = (name) => name.slice(name.lastIndexOf(":") + 1);

// The name in `struct uv_loop_s *`, `fmt::join()` or `fmt::formatter<T>`, or null for a path.
function typedName(query) {
  const bare = /\boperator\W/.test(query) ? query : query.replace(/(?<=\w)\s*[<(].*/, "");
  const name = bare.replace(/\s*::\s*/g, "::").replace(/[\s;*&]+$/, "").trim().replace(/^(?:struct|class|enum|union|const)\s+/, "");
  return /^[\w$:]+$|\boperator\W/.test(name) ? name : null;
}

// The qualified names that contain the query, the best match first. Among equals, public names come first.
function findNames(model, query) {
  const typed = model.names && typedName(query)?.replace(/^::/, "");
  if (!typed) return [];
  const lower = typed.toLowerCase();
  const rank = (name) => {
    const [whole, lowercased] = [`::${name}`, `::${name.toLowerCase()}`];
    const searched = lower.includes(":") ? lowercased : lastPart(lowercased);
    return [whole.endsWith(`::${typed}`), lowercased.endsWith(`::${lower}`), lastPart(lowercased).startsWith(lower), searched.includes(lower)].indexOf(true);
  };
  const privacy = (file) => {
    if (file in model.names.includeAs) return 0;
    return model.sources.has(file) ? 2 : 1;
  };
  return Object.entries(model.names.places)
    .map(([name, [[file]]]) => ({ name, rank: rank(name), privacy: privacy(file) }))
    .filter((hit) => hit.rank >= 0)
    .sort((a, b) => a.rank - b.rank || a.privacy - b.privacy || a.name.length - b.name.length);
}

const placesOf = (model, name) => model.names.places[name].map(([file, line, kind, isForward, condition]) => ({ name, file, line, kind, isForward, condition }));

const kindOf = ({ kind, isForward, condition }) => [isForward ? `${kind}, only forward-declared` : kind.replace("_", " "), condition && [", only if ", code(condition)]];

function nameItem(model, { name }) {
  const [first, ...others] = placesOf(model, name);
  const where = (place) => h("span.place", null, h("a.path", { href: fileHref(model, place.file, { name }) }, pathText(model.nodes[place.file])), place.line ? `:${place.line}` : "");
  const spelled = !first.isForward && first.kind !== "namespace" && model.names.includeAs[first.file];
  const elsewhere = (label, places) => places.length > 0 && h("small", null, label, someOf(places, where, 2));
  return h(
    "li",
    null,
    h("div", null, h("code.declared", null, prose(name)), " ", h("span.kind", null, kindOf(first))),
    h("div.home", null, h("span", null, "in ", where(first)), spelled && h("code.paste", null, prose(`#include <${spelled}>`))),
    elsewhere("also in ", others.filter((place) => !place.isForward)),
    elsewhere("forward-declared in ", others.filter((place) => place.isForward)),
  );
}

// A note on why a name that was not found may exist all the same.
function namesCaveat(model, query) {
  const name = typedName(query);
  if (!name) return false;
  if (!model.names) return notice("Names were not searched, as no listing of this version was read.");
  const owner = name.slice(0, Math.max(0, name.lastIndexOf("::")));
  const isMember = findNames(model, owner).some((hit) => hit.rank === 0 && placesOf(model, hit.name)[0].kind !== "namespace");
  return hint(
    `Names were read from the listings of ${number(model.names.listingsRead)} of ${counted(model.fileCount, "file")}, without members or what a macro declares. `,
    isMember && ["See ", h("a", { href: href({ view: "search", v: model.name, q: owner }) }, code(owner)), " for its class. "],
    model.address && ["For members, run ", command(model.address, [model.name], "where", name, "--code", "--version", model.name)],
  );
}

// The card that heads a file's view if the reader came to the file by searching for a name.
const chosenNameCard = (model, name) => Object.hasOwn(model.names?.places ?? {}, name) && h("section.card", null, h("ul.rows.results.names", null, nameItem(model, { name })));

function declaresCard(model, file) {
  const isHere = (place) => place.file === file && !place.isForward && place.kind !== "namespace";
  const places = Object.keys(model.names?.places ?? {}).flatMap((name) => placesOf(model, name).filter(isHere));
  const item = (place) => h("li", null, code(place.name), h("small", null, kindOf(place), place.line ? `, line ${place.line}` : ""));
  return places.length > 0 && card(`Declares ${counted(places.length, "name")}`, null, pagedList("ul.rows.spread.declares", places.sort((a, b) => a.line - b.line), item, 8));
}
