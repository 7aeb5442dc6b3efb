// One outline of render/outline.py, as `crawl diff` prints it. Nothing is counted or filtered here.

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
  const said = h("span.said", null, sentence(line, (name) => link(name, false)), advice && [" ", h("span.advice", null, advice)]);
  const detail = (each) => h("li.said", null, sentence(each, (name) => link(name, true)));
  return h(
    "li",
    null,
    details.length ? fold("details", said, () => pagedList("ul.details", details, detail, isOpen ? 3 : 20), isOpen) : said,
    fix.length > 0 && h("div.fix", null, h("small", null, "Fix"), pasteable(fix)),
  );
}

// Each `{}` of a template stands for a list of names.
function sentence({ template, names }, link) {
  const part = (text, n) => [text === " -> " ? arrow("to") : text, n < names.length && someOf(names[n], link, 4)];
  return template.split("{}").map(part);
}

// Links a name to its file in the first of `models` that has it. With `isShort`, a file that no other is named like goes without its folder.
function changeLinker(models) {
  const paths = new Set(models.flatMap((model) => model.nodes.slice(0, model.fileCount)));
  const byName = groupBy(paths, nameOf);
  return (name, isShort) => {
    const home = models.find((model) => model.nodeAt.has(name));
    if (!home) return code(name);
    const node = home.nodeAt.get(name);
    if (!isShort || !paths.has(name) || byName.get(nameOf(name)).length > 1) return plainLink(home, node);
    return h("a", { href: fileHref(home, node), title: name }, word(nameOf(name)));
  };
}
