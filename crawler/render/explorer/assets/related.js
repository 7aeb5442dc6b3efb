// The four counts of a file, each of which opens as a list.

const LISTS = new Map([
  ["reached-by", { ask: rdeps, transitive: true, label: ["file reaches it", "files reach it"], title: "Files that reach it" }],
  ["includers", { ask: rdeps, transitive: false, label: ["includes it directly", "include it directly"], title: "Files that include it directly" }],
  ["includes", { ask: deps, transitive: false, label: ["listed file it includes", "listed files it includes"], title: "What it includes directly" }],
  ["reaches", { ask: deps, transitive: true, label: ["listed file it reaches", "listed files it reaches"], title: "What it reaches" }],
]);

// A count has a + exactly where the command's answer is not exact.
function countOf(model, node, list) {
  const { ask, transitive } = LISTS.get(list);
  const { files, gaps, isExact } = ask(model, node, transitive);
  const caveat = anySighted(gaps) ? "there may be more" : "some external includes were not read";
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
  const isUnread = gaps.some((gap) => gap.kind === "unread" || (gap.kind === "unsettled" && gap.isOpen));
  const summary = files.length ? `${isExact ? "" : "At least "}${counted(files.length, "file")}${sources ? `, with ${counted(sources, "source")} among them` : ""}.` : "No listed file is proven.";
  return card(
    [h("a.button.close", { href: fileHref(model, node), "data-key": list }, "Close"), title],
    summary,
    doubtsBox(model, gaps),
    pagedList("ul.rows.spread.related", files, item, 20),
    externals.length > 0 && [h("h3", null, isUnread && "At least ", counted(externals.length, "external header")), chips(model, externals)],
  );
}

const chips = (model, nodes) => pagedList("div.chips", nodes, (node) => plainLink(model, node));
