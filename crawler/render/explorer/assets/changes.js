// The Changes view: any two versions, with what may break users first.

async function changesView(model, route) {
  const [from, to, remark] = chosenPair(model, route);
  const steps = from === to ? [] : await Promise.all(stepsBetween(from, to));
  const models = await Promise.all([to, from].map(loadModel));
  const results = h("div");
  const showUnder = (folder) => fill(results, steps.length ? changesUnder(folder, steps, models) : hint("Pick two different versions."));
  showUnder(route.under ?? "");
  return [
    h("h1", null, `Changes from ${from} to ${to}`),
    changesControls(from, to, route.under, models, showUnder),
    remark && notice(remark),
    steps.length === 1 && h("p.headline", null, `In the whole library: ${steps[0].headline}.`),
    steps.length > 1 && hint(`Added up from ${steps.length} comparisons along the way; each change says where it belongs. For one direct comparison, run `, code(`crawl diff ${from} ${to}`), "."),
    comparisonNotices(steps),
    results,
  ];
}

function chosenPair(model, route) {
  const position = VERSIONS.includes(route.to) ? VERSIONS.indexOf(route.to) : Math.max(1, VERSIONS.indexOf(model.name));
  const [from, to] = [VERSIONS.includes(route.from) ? route.from : VERSIONS[Math.max(0, position - 1)], VERSIONS[position]];
  const missing = [route.from, route.to].find((version) => version != null && !VERSIONS.includes(version));
  if (missing != null) return [from, to, `This report does not hold version ${missing}.`];
  if (VERSIONS.indexOf(from) <= position || hasChanges(from, to)) return [from, to];
  return [to, from, `This report compares ${from} and ${to} only from the older to the newer.`];
}

function changesControls(from, to, under, models, showUnder) {
  const link = () => href({ view: "changes", from: selects[0].value, to: selects[1].value, under: input.value.trim() || null });
  const selects = [["from", from], ["to", to]].map(([end, chosen]) => {
    const options = VERSIONS.map((name) => h("option", { value: name, selected: name === chosen }, name)).reverse();
    const follow = ({ target }) => {
      const next = link();
      // Back returns to these very elements.
      target.value = chosen;
      location.hash = next;
    };
    return h("select", { "aria-label": capitalised(end), "data-key": end, onchange: follow }, options);
  });
  const filter = () => {
    history.replaceState(history.state, "", link());
    showUnder(input.value);
  };
  const input = h("input", { type: "search", list: "folders", value: under, placeholder: "All folders", spellcheck: "false", oninput: filter });
  const ancestors = (path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
  const folders = new Set(models.flatMap((model) => model.files.flatMap((file) => ancestors(model.nodes[file]))));
  return h(
    "div.controls",
    null,
    h("label", null, "From", selects[0]),
    h("label", null, "to", selects[1]),
    h("label", null, "Folder", input),
    h("datalist", { id: "folders" }, [...folders].sort().map((value) => h("option", { value }))),
  );
}

function comparisonNotices(steps) {
  const warnings = [...new Set(steps.flatMap((step) => step.warnings))];
  const lines = [
    steps.some((step) => !step.externalsCompared) && ["External headers were not compared: crawl both versions with ", code("--pages all"), "."],
    steps.some((step) => !step.namesCompared) && ["Names are compared only where both versions' listings were read: crawl with ", code("--listings headers"), "."],
    ...warnings.map(prose),
  ].filter(Boolean);
  return lines.length > 0 && h("div.notice", null, pagedList("ul", lines, (line) => h("li", null, line), 5));
}

function changesUnder(folder, steps, models) {
  const isFiltered = folder.trim() !== "";
  const isUnder = folderTest(folder);
  if (!models.some((model) => model.files.some((file) => isUnder(model.nodes[file])))) {
    return hint("No file of either version lies under ", prose(folder), ".");
  }
  const sections = combinedSections(steps)
    .map((section) => (isFiltered ? narrowed(section, isUnder, models) : section))
    .filter((section) => section.entries.length > 0);
  const cardOf = (section) => sectionCard(section, models, steps.length > 1, isFiltered);
  const group = (title, members, otherwise) =>
    (members.length > 0 || otherwise) && [
      h("h2.group", null, title, isFiltered && [" in ", prose(folder.trim())]),
      members.length ? h("div.flowing", null, members.map(cardOf)) : hint(otherwise),
    ];
  const isUndetermined = (section) => section.code.startsWith("undetermined");
  const isPartial = steps.some((step) => step.hasDoubts || !step.namesCompared || !step.externalsCompared);
  return [
    group("What may break users", sections.filter((each) => each.breaksUsers), `Nothing was found${isPartial ? " in what could be compared" : ""}. Signatures, members and behaviour are not compared.`),
    group("Other changes", sections.filter((each) => !each.breaksUsers && !isUndetermined(each)), "None was found."),
    group("What the documentation cannot tell", sections.filter(isUndetermined)),
  ];
}

function sectionCard(section, models, namesSteps, isFiltered) {
  const sentence = (line, isShort) => changeSentence(line, (name) => changeLink(isAboutExternals(section) ? `<${name}>` : name, models, isShort));
  const item = (entry) => {
    const { step, details, affected } = entry;
    const summary = [
      sentence(entry, false),
      affected && h("span.badge.plain", null, `${counted(affected, "header")} here`),
      namesSteps && h("span.badge.plain", null, `${step.old} → ${step.new}`),
    ];
    const detail = (line) => h(`div.level${line.level}`, null, sentence(line, true));
    return h("li", null, details.length ? fold("details", summary, () => pagedList("div", details, detail, 20)) : summary);
  };
  const scope = isFiltered && isAboutExternals(section) && "Of the changes in the whole library, those that this folder takes part in.";
  const element = card(`${section.title} (${number(section.entries.length)})`, scope, pagedList("ul.rows", section.entries, item, 8));
  element.dataset.code = section.code;
  element.classList.toggle("breaking", section.breaksUsers);
  element.classList.toggle("wide", section.breaksUsers || section.entries[0].names.length > 1);
  return element;
}

// Each run of `{}` in a template is a list of names. A narrowed line has fewer names than places.
function changeSentence({ template, names }, link) {
  const left = [...names];
  return template.split(/(\{\}(?:, \{\})*)/).map((part, n) => {
    if (n % 2) return someOf(left.splice(0, part.split(",").length), link);
    return part === " -> " ? arrow("to") : part;
  });
}

function changeLink(name, models, isShort) {
  const home = models.find((model) => model.nodeAt.has(name));
  if (!home) return code(name);
  const node = home.nodeAt.get(name);
  if (!isShort || home.isExternal(node) || home.namesakes.has(node)) return plainLink(home, node);
  return h("a", { href: fileHref(home, node), title: name }, word(nameOf(name)));
}
