function overviewView(model) {
  const edgeCount = (edges) => Object.values(edges).reduce((sum, list) => sum + list.length, 0);
  const unsettled = Object.keys(model.reasons).map(Number);
  const settled = model.paths.length - unsettled.length;
  const possible = edgeCount(model.possible);
  const facts = [model.label && `Version ${model.label}`, model.generator];
  if (model.project_number && model.project_number !== model.label) facts[0] += ` (${model.project_number})`;
  return [
    h("h1", null, model.site ?? "Include graph"),
    h("p.hint", null, facts.filter(Boolean).join(" · ")),
    !model.complete && h("p.notice", null, "This crawl is incomplete: some of the site could not be fetched."),
    h(
      "div.stats",
      null,
      stat(number(model.paths.length), "files"),
      stat(number(edgeCount(model.includes)), `proven includes${possible ? `, ${number(possible)} more possible` : ""}`),
      stat(`${Math.floor((1000 * settled) / model.paths.length) / 10}%`, "of files have all their includes settled"),
      stat(number(model.cycles.length), `cycles between files, ${number(model.folderCycles.length)} between folders`),
    ),
    h("div.columns", null, headersCard(model), costsCard(model)),
    h("div.columns", null, cyclesCard(model), unsettled.length > 0 ? unsettledCard(model, unsettled) : heaviestCard(model)),
  ];
}

function ranking(rows, valueOf, labelOf) {
  const most = Math.max(1, ...rows.map(valueOf));
  const item = (row) =>
    h(
      "li",
      null,
      h("span.value", null, number(valueOf(row))),
      h("div", null, labelOf(row), h("div.bar", { style: { width: `${(100 * valueOf(row)) / most}%` } })),
    );
  return rows.length ? h("ol.ranking", null, rows.map(item)) : h("p", null, "None.");
}

function headersCard(model) {
  const label = (row) => [pathLink(model, row.file), h("small", null, `included directly by ${counted(row.includers, "file")}`)];
  return card(
    "Most included headers",
    `How many of the ${counted(model.top.sources, "source file")} reach each one.`,
    ranking(model.top.headers, (row) => row.sources, label),
  );
}

function costsCard(model) {
  const label = (row) => [pathLink(model, row.to), h("small", null, "included in ", pathLink(model, row.from))];
  return card(
    "Costliest includes",
    "Files that cutting one would save, summed over all sources.",
    ranking(model.top.includes, (row) => row.saves, label),
  );
}

function heaviestCard(model) {
  const rows = ranking(model.top.files, (row) => row.reaches, (row) => pathLink(model, row.file));
  return card("Heaviest files", "How many files each one pulls in.", rows);
}

function cyclesCard(model) {
  const group = (title, cycles, noun, render) => [
    h("h3", null, title),
    cycles.length === 0 && h("p", null, "None."),
    pagedList("ul.rows", cycles, (cycle) => h("li", null, render(cycle), wider(cycle, noun)), 6),
  ];
  const wider = (cycle, noun) =>
    cycle.members.length >= cycle.example.length &&
    h("small", null, `one of the cycles among ${counted(cycle.members.length, noun)}`);
  const include = ([from, to]) => h("div", null, pathLink(model, from), arrow(), pathLink(model, to));
  return card(
    "Cycles",
    "A shortest example of each.",
    group("Between files", model.cycles, "file", (cycle) => joined(cycle.example.map((path) => pathLink(model, path)), arrow)),
    group("Between folders", model.folderCycles, "folder", (cycle) =>
      h("details", null, h("summary", null, joined(cycle.example, arrow)), cycle.includes.map(include)),
    ),
  );
}

function unsettledCard(model, files) {
  const groups = [...groupBy(files, (file) => model.reasons[file])];
  return card(
    "Unsettled files",
    "These may include more than is shown.",
    groups.map(([reason, members]) => [
      h("h3", null, `${counted(members.length, "file")}, ${reason}`),
      pagedList("ul.rows", members, (file) => h("li", null, fileLink(model, file)), 6),
    ]),
  );
}
