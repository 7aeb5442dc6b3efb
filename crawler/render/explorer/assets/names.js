// Finding a C or C++ name and the header that declares it, as `crawl where` does.

const lastPart = (name) => name.slice(name.lastIndexOf(":") + 1);

// The name in `struct uv_loop_s *`, `fmt::join()` or `fmt::formatter<T>`, or null for a path.
function typedName(query) {
  const bare = /\boperator\W/.test(query) ? query : query.replace(/(?<=\w)\s*[<(].*/, "");
  const name = bare.replace(/\s*::\s*/g, "::").replace(/[\s;*&]+$/, "").trim().replace(/^(?:struct|class|enum|union|const)\s+/, "");
  return /^[\w$:]+$|\boperator\W/.test(name) ? name : null;
}

// The qualified names that hold what was typed: the best fit first, and of those the public ones.
function findNames(model, query) {
  const typed = model.names && typedName(query)?.replace(/^::/, "");
  if (!typed) return [];
  const lower = typed.toLowerCase();
  const rank = (name) => {
    const [whole, folded] = [`::${name}`, `::${name.toLowerCase()}`];
    const searched = lower.includes(":") ? folded : lastPart(folded);
    return [whole.endsWith(`::${typed}`), folded.endsWith(`::${lower}`), lastPart(folded).startsWith(lower), searched.includes(lower)].indexOf(true);
  };
  const privacy = (file) => (file in model.names.includeAs ? 0 : model.sources.has(file) ? 2 : 1);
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

// Why a name that was not found may exist all the same.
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

// The name by which the reader came to a file, ahead of all else about that.
const chosenNameCard = (model, name) => Object.hasOwn(model.names?.places ?? {}, name) && h("section.card", null, h("ul.rows.results.names", null, nameItem(model, { name })));

function declaresCard(model, file) {
  const isHere = (place) => place.file === file && !place.isForward && place.kind !== "namespace";
  const places = Object.keys(model.names?.places ?? {}).flatMap((name) => placesOf(model, name).filter(isHere));
  const item = (place) => h("li", null, code(place.name), h("small", null, kindOf(place), place.line ? `, line ${place.line}` : ""));
  return places.length > 0 && card(`Declares ${counted(places.length, "name")}`, null, pagedList("ul.rows.spread.declares", places.sort((a, b) => a.line - b.line), item, 8));
}
