// The Overview: the library's size, the rankings of `crawl top`, its cycles and its doubts.

function overviewView(model) {
  const doubts = model.gaps.length > 0 && doubtsCard(model);
  return [
    h("h1", null, model.title),
    hint(introduction(model)),
    !model.complete && notice("This crawl is incomplete: some of the site could not be fetched."),
    totals(model),
    rankingsNotice(model, doubts),
    h(
      "div.columns",
      null,
      headersCard(model),
      costsCard(model),
      heaviestCard(model),
      model.top.externals.length > 0 && externalHeadersCard(model),
      cyclesCard(model),
      doubts,
    ),
  ];
}

function introduction(model) {
  const alias = model.project_number && model.project_number !== model.label ? ` (${model.project_number})` : "";
  const version = model.name === "." && !model.project_number ? "" : ` in version ${model.label}${alias}`;
  const docs = model.generator === "sources" ? "sources" : `${model.generator ?? "Doxygen"} documentation`;
  return [`Which file includes which${version}, as read from its `, isOnTheWeb(model.site) ? outsideLink(model.site, docs) : docs, `. ${REACHES}`];
}

function totals(model) {
  const { proven, possible, unsettled, unread, measured, lines } = model.totals;
  const length = measured > 0 && `${counted(lines, "line")}${measured < model.fileCount ? ` in the ${number(measured)} whose text was read` : ""}`;
  const open = unread > 0 ? `The external includes of ${counted(unread, "file")} were not read.` : "A file is unsettled if the documentation does not tell all that it includes.";
  return h(
    "div.stats",
    null,
    stat(number(model.fileCount), plural(model.fileCount, "file"), length, { href: href({ view: "search", v: model.name }) }),
    stat(number(proven), plural(proven, "proven include"), `Proven: the documentation leaves no doubt of them.${possible ? ` It allows ${number(possible)} more.` : ""}`),
    stat(number(unsettled), `unsettled ${plural(unsettled, "file")}`, open),
    stat(number(model.cycles.length), `proven ${plural(model.cycles.length, "cycle")} between files`, `and ${number(model.folderCycles.length)} between folders`),
  );
}

// A ranked list with a bar for each row. `isBound` says whether a row's value is only a lower bound.
function ranking(rows, valueOf, labelOf, isBound = () => false) {
  if (rows.length === 0) return h("p", null, "None is proven.");
  const most = Math.max(1, ...rows.map(valueOf));
  const item = (row) =>
    h(
      "li",
      null,
      h("span.value", null, number(valueOf(row)), isBound(row) && "+"),
      h("div", null, labelOf(row), h("div.bar", { style: { width: `${(100 * Math.max(0, valueOf(row))) / most}%` } })),
    );
  return h("ol.ranking", null, rows.map(item));
}

// Whether a file's count is only a lower bound, and so gets a + as in the file's own view.
const isInexact = (model, path, list) => Boolean(countOf(model, model.nodeAt.get(path), list).caveat);
const filesIn = (model, path, list, count) => `${number(count)}${isInexact(model, path, list) ? "+ files" : ` ${plural(count, "file")}`}`;
const listLink = (model, path, list, text) => h("a", { href: fileHref(model, model.nodeAt.get(path), { list }) }, text);
const includersLink = (model, path, row) => listLink(model, path, "includers", `included directly by ${filesIn(model, path, "includers", row.includers)}`);

function headersCard(model) {
  const inLines = model.top.unit === "lines";
  const count = model.sources.size;
  const sources = model.isHeaderOnly ? `${counted(count, "file")} that nothing includes, the sources here,` : `${counted(count, "source")} (the files that get compiled)`;
  const product = (row) => `${row.lines == null ? "? lines" : counted(row.lines, "line")} × ${counted(row.sources, "source")} · `;
  const label = (row) => [pathLink(model, row.file), h("small", null, inLines && product(row), includersLink(model, row.file, row))];
  return card(
    "Most compiled headers",
    `${inLines ? "Its own lines, times how" : "How"} many of the ${sources} reach it.`,
    ranking(model.top.headers, (row) => row.sources * (inLines ? (row.lines ?? 0) : 1), label, (row) => isInexact(model, row.file, "reached-by")),
  );
}

function externalHeadersCard(model) {
  const label = (row) => [pathLink(model, `<${row.name}>`), h("small", null, includersLink(model, `<${row.name}>`, row))];
  const rows = ranking(model.top.externals, (row) => row.sources, label, (row) => isInexact(model, `<${row.name}>`, "reached-by"));
  return card("Most compiled external headers", "How many sources reach it: the candidates for a precompiled header.", rows);
}

function costsCard(model) {
  const { unit } = model.top;
  const saving = (cut) => cut.net[unit] ?? cut.gross[unit];
  const label = (cut) => {
    const [from, to] = [model.nodes[cut.from], model.nodes[cut.to]];
    const work = [cut.mustAdd?.length > 0 && `${number(cut.mustAdd.length)}+ includes to add`, cut.mustAdd && cut.remedy];
    return [
      h("a.name", { href: cutHref(model, from, to) }, includeText(from, to)),
      saving(cut) <= 0 ? badge("saves nothing") : cut.unused && badge("no name used", UNUSED),
      h("small", null, "in ", words(folderOf(from) || "./"), work.map((text) => text && ` · ${text}`)),
    ];
  };
  const what = `${unit === "lines" ? "Lines" : "File reads"} that a cut saves over all sources`;
  const when = model.names ? "after the includes that must then be added" : "at most: other files may have to add includes";
  return card("Costliest includes", `${what}, ${when}. Standard and other external headers are not measured.`, ranking(model.cuts, saving, label));
}

function rankingsNotice(model, doubts) {
  const unmeasured = model.top.unit === "lines" ? model.fileCount - model.totals.measured : 0;
  const remarks = [
    !model.top.isExact && ["The figures count proven includes only, and ", h("button.inline", { type: "button", onclick: () => doubts.focus() }, "some are left open"), ". "],
    unmeasured > 0 && `Lines are not counted for ${counted(unmeasured, "file")} of unknown length.`,
  ].filter(Boolean);
  return remarks.length > 0 && notice(remarks);
}

function heaviestCard(model) {
  const inLines = model.top.unit === "lines";
  const label = (row) => [pathLink(model, row.file), h("small", null, listLink(model, row.file, "reaches", `reaches ${filesIn(model, row.file, "reaches", row.reaches)}`))];
  const explanation = inLines ? "The lines of each file, with all that it reaches." : "How many files each one reaches.";
  return card("Heaviest files", explanation, ranking(model.top.files, (row) => (inLines ? row.total_lines : row.reaches), label, (row) => isInexact(model, row.file, "reaches")));
}

function doubtsCard(model) {
  const explanation = "Here the library may include more than is proven. A count that may be higher has a +.";
  const element = card("Where the documentation ends", explanation, h("div.doubts", null, doubtLines(model, model.gaps)));
  element.tabIndex = -1;
  return element;
}

function cyclesCard(model) {
  const group = (title, cycles, noun, render) => [
    h("h3", null, title),
    cycles.length === 0 && h("p", null, "None is proven."),
    pagedList("ul.rows", cycles, (cycle) => h("li", null, render(cycle), otherMembers(cycle, noun)), 4),
  ];
  const otherMembers = (cycle, noun) =>
    cycle.members.length >= cycle.example.length &&
    h("small", null, `One of the cycles among ${counted(cycle.members.length, noun)}: `, someOf(cycle.members, words, 2));
  const include = ([from, to]) => h("div", null, pathLink(model, from), arrow(), pathLink(model, to));
  return card(
    "Cycles",
    "Groups that include each other, with a shortest example of each.",
    group("Between files", model.cycles, "file", (cycle) => joined(cycle.example.map((path) => pathLink(model, path)), arrow)),
    group("Between folders", model.folderCycles, "folder", (cycle) =>
      fold("details", joined(cycle.example.map(words), arrow), () => cycle.includes.map(include)),
    ),
    doubtsBox(model, model.gapsAt(model.cycleGaps)),
  );
}
