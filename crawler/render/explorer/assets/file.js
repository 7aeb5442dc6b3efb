const FOLD_ABOVE = 12;

function fileView(model, route) {
  const file = model.fileAt.get(route.file);
  if (file === undefined) {
    const elsewhere = href({ view: "search", v: model.name, q: nameOf(route.file ?? "") });
    return [
      h("h1", null, route.file ?? "No file"),
      h("p.notice", null, `There is no such file in ${model.label}. `, h("a", { href: elsewhere }, "Search for its name")),
    ];
  }
  const url = model.docsUrl(file);
  const reason = model.reasons[file];
  return [
    h("h1", null, pathText(model.paths[file])),
    url && h("p.hint", null, h("a", { href: url, rel: "noreferrer" }, "Open its page in the docs")),
    reason && h("p.notice", null, `Its includes are unsettled (${reason}).`),
    (model.notes[file] ?? []).map((note) => h("p.notice", null, `Note: ${note}.`)),
    h(
      "div.stats",
      null,
      stat(number(model.reachedBy[file]), "files reach it"),
      stat(number(model.includers[file].length), "include it directly"),
      stat(number(model.includes[file].length), "direct includes"),
      stat(number(model.reaches[file]), "files reached from it"),
    ),
    h(
      "section.card.diagram",
      null,
      side(model, "includers", "Included by", model.includers[file], model.possibleIncluders[file]),
      h("div.centre", null, h(`div.box${reason ? ".unsettled" : ""}`, null, h("span.name", null, nameOf(model.paths[file])))),
      side(model, "includes", "Includes", model.includes[file], model.possible[file] ?? []),
    ),
    h("div.columns", null, whyCard(model, file, route), externalsCard(model, file)),
  ];
}

function side(model, kind, title, proven, possible) {
  const files = [...proven, ...possible];
  const isPossible = new Set(possible);
  const box = (file, showsFolder) => {
    const classes = (isPossible.has(file) ? ".possible" : "") + (model.reasons[file] ? ".unsettled" : "");
    const weight = kind === "includes" ? `reaches ${number(model.reaches[file])}` : `reached by ${number(model.reachedBy[file])}`;
    return h(
      `a.box${classes}`,
      { href: fileHref(model, file), title: model.reasons[file] },
      h("span.name", null, nameOf(model.paths[file])),
      isPossible.has(file) && h("span.badge", null, "possible"),
      model.reasons[file] && h("span.badge", null, "unsettled"),
      h("small", null, showsFolder && h("span", null, folderOf(model.paths[file])), h("span.weight", null, weight)),
    );
  };
  const fold = ([label, members, showsFolder]) => {
    if (members.length === 1) return box(members[0], true);
    const doubtful = members.filter((file) => isPossible.has(file)).length;
    const badge = doubtful > 0 && h("span.badge", null, `${doubtful} possible`);
    const summary = h("summary", null, h("span.weight", null, counted(members.length, "file")), h("span.name", null, label), badge);
    const details = h("details.box.fold", null, summary);
    const unfold = () => details.append(...pagedList("div.members", members, (file) => h("div", null, box(file, showsFolder))));
    details.addEventListener("toggle", unfold, { once: true });
    return details;
  };
  const groups = [...groupBy(files, (file) => folderOf(model.paths[file]) || "./")].sort((a, b) => b[1].length - a[1].length);
  if (groups.length > FOLD_ABOVE) {
    const rest = groups.splice(FOLD_ABOVE - 2);
    groups.push([counted(rest.length, "other folder"), rest.flatMap(([, members]) => members), true]);
  }
  const boxes = files.length > FOLD_ABOVE ? groups.map(fold) : files.map((file) => box(file, true));
  return [
    h(`h2.${kind}`, null, title),
    h(
      `div.side.${kind}${files.length ? "" : ".empty"}`,
      null,
      files.length ? h("ul", null, boxes.map((each) => h("li", null, each))) : h("p.hint", null, "No known file of this library."),
    ),
  ];
}

function whyCard(model, file, route) {
  const results = h("div");
  const reached = model.walk(file);
  const suggest = () => {
    const hits = input.value.trim() ? model.search(input.value) : [];
    const reachedFirst = [...hits.filter((hit) => reached.has(hit)), ...hits.filter((hit) => !reached.has(hit))];
    const item = (hit) =>
      h(
        "li",
        null,
        h("a.path", { href: href({ ...route, to: model.paths[hit] }) }, pathText(model.paths[hit])),
        !reached.has(hit) && h("small", null, "no proven chain"),
      );
    fill(results, h("ul.rows.results", null, reachedFirst.slice(0, 8).map(item)));
  };
  const input = h("input", { id: "why", type: "search", placeholder: "Name a file", "aria-label": "Why does it reach", autocomplete: "off", oninput: suggest });
  const target = model.fileAt.get(route.to);
  const section = card("Why does it reach…", null, input, results, target !== undefined && whyAnswer(model, file, target));
  section.addEventListener("keydown", (event) => steerResults(event, input, results));
  return section;
}

function whyAnswer(model, file, target) {
  const { answer, chain } = model.why(file, target);
  const words = {
    found: ["A shortest chain to ", ":"],
    no_path: ["No path: it does not reach ", "."],
    cannot_tell: ["Cannot tell: no proven chain leads to ", ", but unsettled files may hold one."],
  }[answer];
  return h(
    "div",
    { id: "behind", tabindex: "-1" },
    h("p", null, words[0], h("b", null, nameOf(model.paths[target])), words[1]),
    chain && pagedList("ol.chain", chain, (step) => h("li", null, fileLink(model, step))),
  );
}

function externalsCard(model, file) {
  const title = "External includes";
  if (!model.externals) return card(title, "Not known: only file pages name them. Crawl with --pages all to see them.");
  const names = model.externals[file] ?? [];
  const chips = (heading, isStandard) => {
    const chosen = names.filter((name) => model.standard.includes(name) === isStandard);
    return chosen.length > 0 && [h("h3", null, heading), h("p.chips", null, chosen.map((name) => h("code", null, name)))];
  };
  const none = model.unbounded.has(file) ? "Not known." : "None.";
  return card(title, names.length ? null : none, chips("Standard library", true), chips("Other", false));
}
