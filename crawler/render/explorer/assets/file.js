// The view of one file or external header: its neighbours, its four counts, and the chains to other files.

const FOLD_ABOVE = 12; // With more neighbours, a side of the diagram groups them by folder.
const SUGGESTIONS = 8;
const LISTS = new Map([
  ["reached-by", { ask: rdeps, transitive: true, label: ["file reaches it", "files reach it"], title: "Files that reach it" }],
  ["includers", { ask: rdeps, transitive: false, label: ["includes it directly", "include it directly"], title: "Files that include it directly" }],
  ["includes", { ask: deps, transitive: false, label: ["listed file it includes", "listed files it includes"], title: "What it includes directly" }],
  ["reaches", { ask: deps, transitive: true, label: ["listed file it reaches", "listed files it reaches"], title: "What it reaches" }],
]);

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

// One side of the diagram. `hinted` pairs each unproven neighbour with the doubt that points to it.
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
    h(`div.side.${list}${files.length ? "" : ".empty"}`, null, files.length ? h("ul", null, boxes.map((item) => h("li", null, item))) : none),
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
  return card(
    "External includes",
    externals.length === 0 && (gaps.some(mayHideExternals) ? "Not known." : "None is proven."),
    Object.entries(headings).map(([kind, heading]) => byKind.has(kind) && [h("h3", null, heading), chips(model, byKind.get(kind))]),
    doubtsBox(model, gaps, "It may include more:"),
  );
}

// The size of one of a node's LISTS, as text. It has a + if the command's answer is not exact.
function countOf(model, node, list) {
  const { ask, transitive } = LISTS.get(list);
  const { files, gaps, isExact } = ask(model, node, transitive);
  const caveat = hintsAtMore(gaps) ? "there may be more" : "some external includes were not read";
  return { figure: `${number(files.length)}${isExact ? "" : "+"}`, caveat: !isExact && caveat };
}

function relatedStats(model, node, route) {
  const counter = ([list, { label }]) => {
    const { figure, caveat } = countOf(model, node, list);
    const isOpen = route.list === list;
    const link = { href: fileHref(model, node, { list: isOpen ? null : list }), "aria-current": isOpen && "true", "data-key": list };
    return stat(figure, label[figure === "1" ? 0 : 1], caveat, link);
  };
  return h("div.stats", null, [...LISTS].filter(([, { ask }]) => ask === rdeps || !model.isExternal(node)).map(counter));
}

function relatedCard(model, node, list) {
  const { ask, transitive, title } = LISTS.get(list);
  const { files, externals, gaps, isExact } = ask(model, node, transitive);
  const direct = new Set(ask(model, node, false).files);
  const item = (file) => {
    const [from, to] = ask === deps ? [node, file] : [file, node];
    const line = model.lineOf(from, to);
    const how = direct.has(file) ? `directly${line ? `, on line ${line}` : ""}` : h("a", { href: fileHref(model, from, { to: model.nodes[to] }) }, "why?");
    return h("li", null, fileLink(model, file), h("small", null, how));
  };
  const sources = files.filter((file) => model.sources.has(file)).length;
  const total = `${isExact ? "" : "At least "}${counted(files.length, "file")}`;
  const among = sources ? `, with ${counted(sources, "source")} among them` : "";
  const summary = files.length ? `${total}${among}.` : "No listed file is proven.";
  return card(
    [h("a.button.close", { href: fileHref(model, node), "data-key": list }, "Close"), title],
    summary,
    doubtsBox(model, gaps),
    pagedList("ul.rows.spread.related", files, item, 20),
    externals.length > 0 && [h("h3", null, gaps.some(mayHideExternals) && "At least ", counted(externals.length, "external header")), chips(model, externals)],
  );
}

const chips = (model, nodes) => pagedList("div.chips", nodes, (node) => plainLink(model, node));

function whyCard(model, file, route) {
  const results = h("div");
  const reached = reachable([file], model.edges);
  const suggest = () => {
    const hits = input.value.trim() ? search(model, input.value) : [];
    // What was typed in full comes first, whether or not the file reaches it.
    const rank = (hit) => (isNamedExactly(model, hit, input.value) ? 0 : 2) + (reached.has(hit) ? 0 : 1);
    const ranked = [...hits].sort((a, b) => rank(a) - rank(b));
    const item = (hit) =>
      h(
        "li",
        null,
        h("a.path", { href: fileHref(model, file, { to: model.nodes[hit] }) }, pathText(model.nodes[hit])),
        !reached.has(hit) && h("small", null, "no proven chain"),
      );
    const typed = input.value.trim();
    // Offer a <header> that nothing is known to include, so that Enter does not pick a longer name instead.
    const isUnknown = isBracketed(typed) && !hits.some((hit) => isNamedExactly(model, hit, typed));
    const asTyped = isUnknown && h("ul.rows.results", null, h("li", null, h("a.path", { href: fileHref(model, file, { to: typed }) }, pathText(typed)), h("small", null, "no known includer")));
    const nothing = typed && hits.length === 0 && !isUnknown && hint("No file or known external header has that name.");
    fill(results, [asTyped, nothing || pagedList("ul.rows.results", ranked, item, SUGGESTIONS)]);
  };
  const input = h("input", { id: "why", type: "search", placeholder: "Name a file or an external header", "aria-label": "Why does it reach", autocomplete: "off", spellcheck: "false", oninput: suggest });
  const answer = route.to != null && asAnswer(h("div", null, whyAnswer(model, file, route.to)));
  const section = card("Why does it reach…", null, input, results, answer);
  section.addEventListener("keydown", (event) => handleResultKeys(event, input, results));
  return section;
}

function whyAnswer(model, file, name) {
  const target = model.nodeAt.get(name);
  if (target === undefined) {
    const opening = isBracketed(name) ? `No file of version ${model.label} is known to include ` : `Version ${model.label} does not list `;
    return [notice(opening, prose(name), "."), isBracketed(name) && unreadNotice(model)];
  }
  const { answer, chain, gaps } = why(model, file, target);
  const end = plainLink(model, target);
  if (answer === "found") return [h("p", null, h("b", null, "A shortest chain"), " to ", end, ":"), chainList(model, chain)];
  const passed = reachable([file], model.hintedEdges);
  const scope = model.withoutListing.some((node) => passed.has(node)) ? " in the configuration that the site documents" : "";
  const withoutChain = answer === "no_path" && gaps.length > 0 ? "unread" : answer;
  const verdict = {
    no_path: [h("b", null, `No path${scope}:`), " ", plainLink(model, file), " does not reach ", end, "."],
    unread: [h("b", null, "Not known:"), " no chain leads to ", end, " through the includes that were read."],
    cannot_tell: [h("b", null, "Cannot tell:"), " no chain of proven includes leads to ", end, ". ", PROVEN],
    conditional: [h("b", null, "Only under a condition"), " does a known chain lead to ", end, ":"],
  }[chain ? "conditional" : withoutChain];
  const isReverse = target !== file && shortestChain(target, file, model.edges);
  return [
    h("p", null, verdict),
    chain && chainList(model, chain),
    doubtsBox(model, gaps, "A chain could pass here:"),
    isReverse && h("p", null, "The other direction has one: ", h("a", { href: fileHref(model, target, { to: model.nodes[file] }) }, "see why ", word(nameOf(name)), " reaches this file"), "."),
  ];
}

function chainList(model, chain) {
  const step = ([n, node]) => {
    const conditional = n > 0 && model.gaps.find((gap) => gap.kind === "conditional" && gap.source === chain[n - 1] && gap.name === node);
    const line = n > 0 && (conditional?.line ?? model.lineOf(chain[n - 1], node));
    const how = n > 0 && h("small.step", null, "↓ includes", line ? ` on line ${line}` : "", conditional && [" only if ", code(conditional.condition)]);
    return h("li", null, how, fileLink(model, node));
  };
  return pagedList("ol.chain", [...chain.entries()], step);
}
