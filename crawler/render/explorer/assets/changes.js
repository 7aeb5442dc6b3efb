// The Changes view: shows the outline of `crawl diff FROM TO --under FOLDER`, which render/outline.py has worded.

async function changesView(model, route) {
  const [from, to] = chosenPair(model, route);
  const missing = [route.from, route.to].find((version) => version != null && !VERSIONS.includes(version));
  const [outlines, ...models] = await Promise.all([loadOutlines(from, to), loadModel(to), loadModel(from)]);
  const isFile = (typed) => models.some(({ files, nodes }) => files.some((file) => folderKey(nodes[file]) === folderKey(typed)));
  const pair = { from, to, outlines, site: model.address, isFile, link: changeLinker(models) };
  const results = h("div");
  const showUnder = (typed) => fill(results, outlines ? changesUnder(pair, typed.trim()) : notCompared(pair, typed.trim()));
  showUnder(route.under ?? "");
  return [
    h("h1", null, `Changes from ${from} to ${to}`),
    changesControls(pair, route.under, showUnder),
    missing != null && notice(`This report does not hold version ${missing}.`),
    results,
  ];
}

function chosenPair(model, route) {
  const position = VERSIONS.includes(route.to) ? VERSIONS.indexOf(route.to) : Math.max(1, VERSIONS.indexOf(model.name));
  return [VERSIONS.includes(route.from) ? route.from : VERSIONS[Math.max(0, position - 1)], VERSIONS[position]];
}

function changesControls({ from, to, outlines }, under, showUnder) {
  const link = () => href({ view: "changes", from: selects[0].value, to: selects[1].value, under: input.value.trim() || null });
  const selects = [["from", from], ["to", to]].map(([end, chosen]) => {
    const options = VERSIONS.map((name) => h("option", { value: name, selected: name === chosen }, name)).reverse();
    const follow = ({ target }) => {
      const next = link();
      // Back shows these same elements again, so the menu must keep its old choice.
      target.value = chosen;
      location.hash = next;
    };
    return h("select", { "aria-label": capitalised(end), "data-key": end, onchange: follow }, options);
  });
  const filter = () => {
    history.replaceState(history.state, "", link());
    showUnder(input.value);
  };
  const input = h("input", { type: "search", list: "folders", value: under, placeholder: "The whole library", spellcheck: "false", oninput: filter });
  return h(
    "div.controls",
    null,
    h("label", null, "From", selects[0]),
    h("label", null, "to", selects[1]),
    h("label", null, "Folder", input),
    h("datalist", { id: "folders" }, outlines?.folders.filter(Boolean).map((value) => h("option", { value }))),
  );
}

function changesUnder(pair, typed) {
  if (!pair.outlines.under(typed) && pair.isFile(typed)) {
    const alone = pair.site && [" For the file alone, run ", command(pair.site, [pair.from, pair.to], "diff", pair.from, pair.to, underFlag(typed))];
    return [notice("This report compares by folder, so this is the folder of ", code(typed), ".", alone), changesUnder(pair, folderOf(typed))];
  }
  const outline = pair.outlines.under(typed);
  if (!outline) return hint("Neither version has a folder ", code(typed), ", so nothing is shown. Pick one from the list, or clear the field.");
  const { headline, verdict, notes, not_compared: lacking } = outline;
  const remarks = [...lacking.map((what) => CONTENTS.notCompared[what]), ...notes].map(prose);
  return [
    h("p.headline", null, h(`span.verdict.${verdict}`, null, CONTENTS.verdicts[verdict]), " ", typed ? ["In ", code(typed), ": ", headline] : capitalised(headline), "."),
    remarks.length > 0 && h("div.notice", null, pagedList("ul", remarks, (remark) => h("li", null, remark), 5)),
    nextSteps(pair),
    outlineView(outline, pair.link),
  ];
}

function nextSteps({ from, to, site }) {
  const page = releasePage(from, to);
  const upgrade = site && ["To find what breaks in your own code, run this in its folder: ", command(site, [], "upgrade", from, to, "."), " "];
  return h("p.next", null, upgrade, page && ["Bodies and private parts are on ", h("a", { href: page }, "the release's page"), "."]);
}

function notCompared({ from, to, site }, folder) {
  if (from === to) return hint("Pick two different versions.");
  const reverse = hasChanges(to, from) && h("a", { href: href({ view: "changes", from: to, to: from, under: folder || null }) }, `the changes from ${to} to ${from}`);
  return h(
    "section.card.uncompared",
    null,
    h("h2", null, "Not compared in this report"),
    h("p", null, "It holds each version's changes from the one before, and some other pairs.", site && " For this pair, run:"),
    site && command(site, [from, to], "diff", from, to, underFlag(folder)),
    reverse && h("p", null, "Or see ", reverse, "."),
  );
}

const underFlag = (folder) => (folder ? ["--under", folder] : []);

function outlineView(outline, link) {
  const group = ([code, title]) => {
    const sections = outline.sections.filter((section) => section.group === code);
    return sections.length > 0 && [h("h2.group", null, title), h("div.flowing", null, sections.map((section) => sectionCard(section, link)))];
  };
  return Object.entries(CONTENTS.groups).map(group);
}

function sectionCard({ code, title, group, count, entries, shows_details: showsDetails }, link) {
  const isBreaking = group === "breaks";
  const element = card(`${title} (${number(count)})`, null, pagedList("ul.rows", entries, (entry) => entryItem(entry, link, showsDetails), isBreaking ? 8 : 6));
  element.dataset.code = code;
  element.classList.toggle("breaking", isBreaking);
  element.classList.toggle("wide", isBreaking || entries.some(({ line }) => line.names.flat().length > 1));
  return element;
}

function entryItem({ line, details, fix, hint: advice }, link, isOpen) {
  const summary = h("span.said", null, sentence(line, (name) => link(name, false)), advice && [" ", h("span.advice", null, advice)]);
  const detail = (detailLine) => h("li.said", null, sentence(detailLine, (name) => link(name, true)));
  return h(
    "li",
    null,
    details.length ? fold("details", summary, () => pagedList("ul.details", details, detail, isOpen ? 3 : 20), isOpen) : summary,
    fix.length > 0 && h("div.fix", null, h("small", null, "Fix"), pasteable(fix)),
  );
}

// Renders a `Line` of the outline. Each `{}` of its template stands for a list of names.
function sentence({ template, names }, link) {
  const part = (text, n) => [text === " -> " ? arrow("to") : text, n < names.length && someOf(names[n], link, 4)];
  return template.split("{}").map(part);
}

// Returns a function that links a path to its file in the first of `models` that has the file.
// With `isShort`, the link leaves out the folder if the file's name is unique.
function changeLinker(models) {
  const paths = new Set(models.flatMap((model) => model.nodes.slice(0, model.fileCount)));
  const byName = groupBy(paths, nameOf);
  return (name, isShort) => {
    const owner = models.find((model) => model.nodeAt.has(name));
    if (!owner) return code(name);
    const node = owner.nodeAt.get(name);
    if (!isShort || !paths.has(name) || byName.get(nameOf(name)).length > 1) return plainLink(owner, node);
    return h("a", { href: fileHref(owner, node), title: name }, word(nameOf(name)));
  };
}
