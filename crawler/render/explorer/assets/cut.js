// The view of one costly include: what cutting it would save, and which edits the cut would need.

const UNUSED = "Its file uses no name from it. That is a hint: compile before you trust it, since a public header may include another for the sake of its users.";

function cutView(model, route) {
  const cut = model.cuts.find(({ from, to }) => model.nodes[from] === route.from && model.nodes[to] === route.to);
  const heading = h("h1", null, "Cutting ", includeText(route.from ?? "", route.to ?? ""));
  if (!cut) {
    const overview = h("a", { href: href({ view: "overview", v: model.name }) }, "the costliest includes");
    const how = model.address && route.from && route.to && ["For this one, run ", command(model.address, [model.name], "cut", route.from, route.to, "--version", model.name)];
    return [heading, notice("This is not among ", overview, ". ", how)];
  }
  const place = [plainLink(model, cut.from), cut.line ? `:${cut.line}` : ""];
  return [
    heading,
    hint(place, " includes ", plainLink(model, cut.to), "."),
    h("p.headline", null, cut.headline),
    h(
      "div.stats",
      null,
      savedStat(cut, model.top.unit),
      stat(number(cut.sources.length), `${plural(cut.sources.length, "source")} helped`),
      countStat(cut.uses, "name", "used from it"),
      countStat(cut.mustAdd, "include", "to add, at least"),
    ),
    cutDoubts(model, cut),
    h("div.columns", null, h("div", null, usesCard(cut), cut.mustAdd && additionsCard(model, cut)), h("div", null, helpedCard(model, cut))),
  ];
}

const includeText = (from, to) => [words(nameBeside(from, to)), arrow(), words(nameBeside(to, from))];

function cutDoubts(model, { mustAdd, opaque, unmeasured, unchecked, gaps }) {
  const some = (nodes) => someOf(nodes, (node) => plainLink(model, node), 2);
  const lines = [
    !mustAdd && "Lines, names and the includes to add need the source listings, and none was read.",
    mustAdd && opaque.length > 0 && ["More may have to be added: not all names are known of ", some(opaque), "."],
    mustAdd && unmeasured.length > 0 && ["No lines are counted for ", some(unmeasured), ", of unknown length."],
    unchecked.length > 0 && ["No listing was read of ", some(unchecked), ", which may also have to add an include."],
  ].filter(Boolean);
  const open = gaps.length > 0 && fold("details", `The saving may be off: includes are left open in ${counted(gaps.length, "place")}`, () => doubtLines(model, model.gapsAt(gaps)));
  return (lines.length > 0 || open) && h("div.doubts", null, lines.map((line) => h("div", null, line)), open);
}

function savedStat({ gross, net }, unit) {
  const saved = net[unit] ?? gross[unit];
  const detail = net[unit] == null ? "at most" : saved !== gross[unit] && `${number(gross[unit])} before the includes to add`;
  return stat(number(saved), `${plural(saved, unit === "lines" ? "line" : "file read")} saved`, detail);
}

const countStat = (items, noun, rest) => stat(items ? number(items.length) : "?", `${plural(items?.length, noun)} ${rest}`, !items && "not known");

function usesCard({ uses, advice }) {
  const title = "Names that its file uses from it";
  if (!uses) return card(title, "The documentation that was read does not show them.");
  if (uses.length === 0) return card(title, null, h("p", null, UNUSED));
  const item = (name) => h("li", null, code(name));
  return card(title, advice, pagedList("ul.rows.spread.uses", uses, item, 10));
}

function helpedCard(model, cut) {
  const item = (source) => h("li", null, fileLink(model, source));
  return card("Sources helped", cut.explanation, pagedList("ul.rows.helped", cut.sources, item, 15));
}

function additionsCard(model, { mustAdd }) {
  const additions = mustAdd.map(([file, include, names, isCertain]) => ({ file, include, names, isCertain }));
  const item = ({ file, include, names, isCertain }) =>
    h(
      "li",
      null,
      fileLink(model, file),
      isCertain ? " must add " : " may need ",
      model.nodeAt.has(include) ? pathLink(model, include) : pathText(include),
      h("small", null, "for ", someOf(names, code, 3)),
    );
  const files = new Set(additions.map(({ file }) => file)).size;
  const certainFirst = additions.sort((a, b) => b.isCertain - a.isCertain);
  return card("Includes to add", `${files ? `At least ${counted(files, "file")} relied on it.` : "None is known."} Code can also rely on a type that it never names.`, pagedList("ul.rows.additions", certainFirst, item, 6));
}
