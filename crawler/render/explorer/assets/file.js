// One file or external header: its counts, its neighbours and the questions about it.

const FOLD_ABOVE = 12;

function fileView(model, route) {
  const node = model.nodeAt.get(route.file);
  if (node === undefined) return missingFile(model, route.file ?? "");
  const isExternal = model.isExternal(node);
  const reason = model.reasons[node];
  const url = model.docsUrl(node);
  const length = model.lengths[node];
  const facts = [EXTERNAL_KINDS[model.kinds[node]], length != null && `${counted(length, "line")}.`, REACHES, "Pick a count to list its files."];
  const list = LISTS.has(route.list) && asAnswer(relatedCard(model, node, route.list));
  return [
    h("h1", null, pathText(model.nodes[node])),
    hint(facts.filter(Boolean).join(" "), url && [" ", outsideLink(url, "Open its page in the docs")]),
    reason && notice("Its includes are unsettled: ", prose(reason), "."),
    (model.notes[node] ?? []).map((note) => notice("Note: ", prose(note), ".")),
    route.name && chosenNameCard(model, route.name),
    relatedStats(model, node, route),
    list,
    diagram(model, node),
    !isExternal && h("div.columns", null, whyCard(model, node, route), externalsCard(model, node)),
    declaresCard(model, node),
  ];
}

function missingFile(model, name) {
  const elsewhere = href({ view: "search", v: model.name, q: isBracketed(name) ? name : nameOf(name) });
  return [
    h("h1", null, name ? pathText(name) : "No file"),
    notice(`Version ${model.label} does not list this file. `, h("a", { href: elsewhere }, "Search for its name")),
    isBracketed(name) && unreadNotice(model),
  ];
}

function diagram(model, node) {
  const name = model.nodes[node];
  const centre = h(`div.box${model.reasons[node] ? ".unsettled" : ""}`, null, pathText(model.isExternal(node) ? name : nameOf(name)));
  const incoming = model.gaps.filter((gap) => gap.targets.includes(node)).map((gap) => [gap.source, gap]);
  const ownFiles = (gap) => (gap.isOpen && gap.name != null ? [gap.name] : gap.targets.filter((target) => !model.isExternal(target)));
  const outgoing = (model.gapsOf.get(node) ?? []).flatMap((gap) => ownFiles(gap).map((target) => [target, gap]));
  return h(
    "section.card.diagram",
    null,
    side(model, "includers", "Included by", rdeps(model, node, false), incoming),
    h("div.centre", null, centre),
    side(model, "includes", "Includes", deps(model, node, false), outgoing),
  );
}

// `hinted` pairs each file that may be on this side with the doubt about it.
function side(model, list, title, proven, hinted) {
  const doubtOf = new Map(hinted.filter(([file]) => !proven.files.includes(file)));
  const files = [...proven.files, ...doubtOf.keys()];
  const box = (file, showsFolder) => neighbourBox(model, file, list, doubtOf.get(file), showsFolder);
  const folded = ([label, members, showsFolder]) => {
    if (members.length === 1) return box(members[0], true);
    const unproven = members.filter((file) => doubtOf.has(file)).length;
    const summary = [h("span.weight", null, counted(members.length, "file")), h("span.name", null, prose(label)), unproven > 0 && badge(`${unproven} not proven`)];
    return fold("details.box.fold", summary, () => pagedList("div", members, (file) => h("div", null, box(file, showsFolder))));
  };
  const groups = [...groupBy(files, (file) => (model.isExternal(file) ? "Not on the site" : folderOf(model.nodes[file]) || "./"))].sort((a, b) => b[1].length - a[1].length);
  if (groups.length > FOLD_ABOVE) {
    const rest = groups.splice(FOLD_ABOVE - 2);
    groups.push([counted(rest.length, "other folder"), rest.flatMap(([, members]) => members), true]);
  }
  const boxes = files.length > FOLD_ABOVE ? groups.map(folded) : files.map((file) => box(file, true));
  const none = hint(proven.isExact ? "No file that the site lists." : "None is proven.");
  return [
    h(`h2.${list}`, null, title),
    h(`div.side.${list}${files.length ? "" : ".empty"}`, null, files.length ? h("ul", null, boxes.map((each) => h("li", null, each))) : none),
  ];
}

function neighbourBox(model, file, list, gap, showsFolder) {
  if (model.isExternal(file)) return h("a.box.unproven", { href: fileHref(model, file) }, pathText(model.nodes[file]), badge("not on the site", EXTERNAL_KINDS.unlisted));
  const reason = model.reasons[file];
  const weight = list === "includes" ? `reaches ${countOf(model, file, "reaches").figure}` : reachedByWords(model, file);
  return h(
    `a.box${gap ? ".unproven" : ""}${reason ? ".unsettled" : ""}`,
    { href: fileHref(model, file) },
    h("span.name", null, word(nameOf(model.nodes[file]))),
    gap && (gap.kind === "conditional" ? h("small.condition", null, h("span", null, "only if ", code(gap.condition))) : badge("possible", POSSIBLE)),
    reason && badge("unsettled", reason),
    h("small", null, showsFolder && h("span", null, words(folderOf(model.nodes[file]))), h("span.weight", null, weight)),
  );
}

function externalsCard(model, file) {
  const { externals, gaps } = deps(model, file, false);
  const byKind = groupBy(externals, (node) => model.kinds[node]);
  const headings = { standard: "Standard library", foreign: "Other libraries", unlisted: "Its own library, but not on the site", ambiguous: "Ambiguous" };
  const isUnknown = gaps.some((gap) => gap.kind === "unread" || (gap.kind === "unsettled" && gap.isOpen));
  return card(
    "External includes",
    externals.length === 0 && (isUnknown ? "Not known." : "None is proven."),
    Object.entries(headings).map(([kind, heading]) => byKind.has(kind) && [h("h3", null, heading), chips(model, byKind.get(kind))]),
    doubtsBox(model, gaps, "It may include more:"),
  );
}
