async function changesView(model, route) {
  const position = Math.max(1, VERSIONS.indexOf(model.name));
  const changes = await (loadChanges(route.from, route.to) ?? loadChanges(VERSIONS[position - 1], VERSIONS[position]));
  const [before, after] = [await loadModel(changes.old), await loadModel(changes.new)];
  const link = (name, isShort) => {
    const home = [after, before].find((each) => each.fileAt.has(name));
    if (!home) return h("code", null, name);
    return isShort ? h("a", { href: fileHref(home, home.fileAt.get(name)), title: name }, nameOf(name)) : pathLink(home, name);
  };
  const sentence = ([level, template, names]) =>
    template.split("{}").map((words, n) => [words === " -> " ? arrow() : words, n < names.length && link(names[n], level > 0)]);
  const item = ([line, ...below]) => {
    if (below.length === 0) return h("li", null, sentence(line));
    const details = h("details", null, h("summary", null, sentence(line)));
    const unfold = () => details.append(...below.map((each) => h(`div.level${each[0]}`, null, sentence(each))));
    details.addEventListener("toggle", unfold, { once: true });
    return h("li", null, details);
  };
  const section = ([title, lines]) => {
    const items = [];
    for (const line of lines) line[0] === 0 ? items.push([line]) : items.at(-1).push(line);
    const hint = items.length < lines.length && "By the include that caused it. Open one to see which headers and files.";
    const element = card(title, hint, pagedList("ul.rows", items, item, 8));
    element.classList.toggle("wide", lines[0][2].length > 1);
    return element;
  };
  return [
    h("h1", null, `Changes from ${before.label} to ${after.label}`),
    h("p.hint", null, `${changes.headline[0].toUpperCase()}${changes.headline.slice(1)}.`),
    changes.warnings.map((warning) => h("p.notice", null, warning)),
    h("div.columns.flowing", null, changes.sections.map(section)),
  ];
}
