// "Why does it reach that file?"

const SUGGESTIONS = 8;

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
    // A header in brackets that nothing is known to include is still a question, and not one about a longer name.
    const isUnknown = isBracketed(typed) && !hits.some((hit) => isNamedExactly(model, hit, typed));
    const asTyped = isUnknown && h("ul.rows.results", null, h("li", null, h("a.path", { href: fileHref(model, file, { to: typed }) }, pathText(typed)), h("small", null, "no known includer")));
    const nothing = typed && hits.length === 0 && !isUnknown && hint("No file or known external header has that name.");
    fill(results, [asTyped, nothing || pagedList("ul.rows.results", ranked, item, SUGGESTIONS)]);
  };
  const input = h("input", { id: "why", type: "search", placeholder: "Name a file or an external header", "aria-label": "Why does it reach", autocomplete: "off", spellcheck: "false", oninput: suggest });
  const answer = route.to != null && asAnswer(h("div", null, whyAnswer(model, file, route.to)));
  const section = card("Why does it reach…", null, input, results, answer);
  section.addEventListener("keydown", (event) => steerResults(event, input, results));
  return section;
}

function whyAnswer(model, file, name) {
  const target = model.nodeAt.get(name);
  if (target === undefined) return [notice(isBracketed(name) ? `No file of version ${model.label} is known to include ` : `Version ${model.label} does not list `, prose(name), "."), isBracketed(name) && unreadNotice(model)];
  const { answer, chain, gaps } = why(model, file, target);
  const end = plainLink(model, target);
  if (answer === "found") return [h("p", null, h("b", null, "A shortest chain"), " to ", end, ":"), chainList(model, chain)];
  const passed = reachable([file], model.hintedEdges);
  const scope = model.withoutListing.some((node) => passed.has(node)) ? " in the configuration that the site documents" : "";
  const verdict = {
    no_path: [h("b", null, `No path${scope}:`), " ", plainLink(model, file), " does not reach ", end, "."],
    unread: [h("b", null, "Not known:"), " no chain leads to ", end, " through the includes that were read."],
    cannot_tell: [h("b", null, "Cannot tell:"), " no chain of proven includes leads to ", end, ". ", PROVEN],
    conditional: [h("b", null, "Only under a condition"), " does a known chain lead to ", end, ":"],
  }[chain ? "conditional" : answer === "no_path" && gaps.length > 0 ? "unread" : answer];
  const isReverse = target !== file && shortestChain(target, file, model.edges);
  return [
    h("p", null, verdict),
    chain && chainList(model, chain),
    doubtsBox(model, gaps, "A chain could pass here:"),
    isReverse && h("p", null, "The other direction has one: ", h("a", { href: fileHref(model, target, { to: model.nodes[file] }) }, "see why ", word(nameOf(name)), " reaches this file"), "."),
  ];
}

function chainList(model, chain) {
  const step = (node, n) => {
    const conditional = n > 0 && model.gaps.find((gap) => gap.kind === "conditional" && gap.source === chain[n - 1] && gap.name === node);
    const line = n > 0 && (conditional?.line ?? model.lineOf(chain[n - 1], node));
    const how = n > 0 && h("small.step", null, "↓ includes", line ? ` on line ${line}` : "", conditional && [" only if ", code(conditional.condition)]);
    return h("li", null, how, fileLink(model, node));
  };
  return pagedList("ol.chain", [...chain.entries()], ([n, node]) => step(node, n));
}
