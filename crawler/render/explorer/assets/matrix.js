// The Matrix view, and the folder tree behind it. Rows include columns.
// Includers come first, so a cell below the diagonal is an include that points back up.

const OWN_FILES = "*"; // The name of the row for the files that lie directly in a folder.
const DEFAULT_ROWS = 20;
const LONGEST_WHOLE_NAME = 24;
const SHADES = [[1, "1–2"], [3, "3–9"], [10, "10–99"], [100, "100 or more"]];
const shadeOf = (count) => `shade${SHADES.findLastIndex(([least]) => count >= least)}`;
const rowName = (name) => (name === OWN_FILES ? "top-level files" : name);

function matrixView(model, route) {
  const root = folderTree(model);
  const open = route.open == null ? defaultOpen(root) : new Set(route.open.split("\t"));
  const rows = rowsOf(root, open);
  const cells = matrixCells(model, rows);
  const base = { view: "matrix", v: model.name, open: route.open };
  const [from, to] = [route.from, route.to].map((id) => rows.findIndex((row) => row.id === id));
  const positions = new Map(rows.map((node, row) => [node, row]));

  const cellsOf = (row) =>
    [...cells[row]].sort((a, b) => a[0] - b[0]).map(([column, includes]) => {
      const cell = matrixCell(rows, row, column, includes, base);
      if (row !== from || column !== to) return cell;
      cell.setAttribute("aria-current", "true");
      return asAnswer(cell);
    });
  const line = (node) => {
    const row = positions.get(node);
    const label = rowLabel(model, node, row, open, base);
    if (row === undefined) return h("div.line.group", null, label, h("div.cells"));
    return h("div.line", null, label, h("div.cells", null, h("span.diagonal", { style: { "--column": row } }), cellsOf(row)));
  };
  const matrix = h(
    "div.matrix",
    { style: { "--columns": rows.length } },
    columnHeadings(rows, base),
    h("div.body", { "data-scroller": "", tabindex: "-1" }, visibleLines(root, open).map(line)),
  );
  bindMatrixControls(matrix, href(base));
  return [
    h("h1", null, "Dependencies between folders"),
    hint(`A number counts the proven includes from its row to its column. ${PROVEN} Pick a number to list them; the arrow keys move between numbers.`),
    matrixLegend(model, cells),
    matrix,
    cells[from]?.has(to) && cellDetails(model, rows[from], rows[to], cells[from].get(to), base),
  ];
}

// For each row, a map from a column to the proven and possible includes of that cell.
function matrixCells(model, rows) {
  const rowOf = [];
  rows.forEach((row, position) => row.files.forEach((file) => (rowOf[file] = position)));
  const cells = rows.map(() => new Map());
  for (const [kind, edges] of [["proven", model.edges], ["possible", model.possible]]) {
    for (const [source, targets] of Object.entries(edges)) {
      const row = cells[rowOf[source]];
      for (const target of targets.filter((node) => !model.isExternal(node))) {
        if (!row.has(rowOf[target])) row.set(rowOf[target], { proven: [], possible: [] });
        row.get(rowOf[target])[kind].push([Number(source), target]);
      }
    }
  }
  return cells;
}

function matrixCell(rows, row, column, { proven, possible }, base) {
  const kind = proven.length === 0 ? "possible" : directionOf(row, column);
  const count = proven.length || possible.length;
  const [from, to] = [rows[row].id, rows[column].id];
  const label = `${rowName(from)} → ${rowName(to)}: ${counted(count, `${kind} include`)}`;
  return h(
    `a.cell.${kind}.${shadeOf(count)}`,
    {
      href: href({ ...base, from, to }),
      title: label,
      "aria-label": label,
      "data-key": `${from}\t${to}`,
      "data-column": column,
      style: { "--column": column },
    },
    count < 10000 ? String(count) : `${Math.round(count / 1000)}k`,
  );
}

function directionOf(row, column) {
  if (column === row) return "inner";
  return column < row ? "backward" : "forward";
}

function columnHeadings(rows, base) {
  const names = shortNames(rows).map(rowName);
  const heading = (node, column) => h("div", { title: node.id }, h("span", null, names[column]), h("b", null, String(column + 1)));
  const longest = names.reduce((most, name) => Math.max(most, name.length), 0);
  const control = (text, open) => h("a.button", { href: href({ ...base, open }), "data-key": text }, text);
  return h(
    "div.head",
    { "data-scroller": "", tabindex: "-1", style: { "--letters": longest } },
    h("div.corner", null, control("Fold all", ""), control("Reset", null)),
    h("div.headings", { "aria-hidden": "true" }, rows.map(heading)),
  );
}

function rowLabel(model, node, row, open, base) {
  const ownFiles = node.depth ? "its own files" : rowName(OWN_FILES);
  const name = h("span.name", null, word(node.name === OWN_FILES ? ownFiles : lastFolderIfLong(node.name), 0));
  const position = row !== undefined && h("b", null, String(row + 1));
  const unsettled = row !== undefined && node.files.filter((file) => file in model.reasons).length;
  const mark = unsettled > 0 && h("span.mark", { title: `${counted(unsettled, "unsettled file")}: there may be more includes` }, "?");
  const label = (link) => h("div.label", { style: { "--depth": node.depth } }, link, mark, position);
  if (!node.children) return label(h("a", { href: fileHref(model, node.files[0]), title: node.id }, name));
  const isOpen = open.has(node.id);
  const toggled = isOpen ? [...open].filter((id) => id !== node.id) : [...open, node.id];
  const attributes = {
    href: href({ ...base, open: toggled.join("\t") }),
    title: `${isOpen ? "Fold" : "Unfold"} ${rowName(node.id)}`,
    "aria-expanded": String(isOpen),
    "data-key": node.id,
  };
  return label(h("a", attributes, h("span.toggle", { "aria-hidden": "true" }, isOpen ? "−" : "+"), name));
}

function matrixLegend(model, cells) {
  const backward = cells.flatMap((row, n) => [...row].filter(([column]) => column < n)).reduce((sum, [, cell]) => sum + cell.proven.length, 0);
  const key = (classes, text) => h("span", null, h(`i.swatch.${classes}`), text);
  return h(
    "p.legend",
    null,
    SHADES.map(([least, range]) => key(`forward.${shadeOf(least)}`, range)),
    key("backward", `back up to a higher layer (${number(backward)})`),
    key("inner", "within a folder"),
    Object.keys(model.possible).length > 0 && key("possible", "possible, not proven"),
    model.totals.unsettled > 0 && h("span", null, h("span.mark", null, "?"), " has unsettled files, which may include more"),
  );
}

function cellDetails(model, from, to, { proven, possible }, base) {
  const item = ([source, target], n) =>
    h("li", null, fileLink(model, source), arrow(), fileLink(model, target), n >= proven.length && badge("possible", POSSIBLE));
  const summary = counted(proven.length, "proven include") + (possible.length ? `, ${number(possible.length)} possible` : "");
  const close = h("a.button.close", { href: href(base), "data-key": `${from.id}\t${to.id}` }, "Close");
  const list = pagedList("ul.rows", [...proven, ...possible], item);
  const details = card([close, prose(rowName(from.id)), arrow(), prose(rowName(to.id))], summary, list);
  details.classList.add("docked");
  details.dataset.scroller = "";
  return details;
}

function folderTree(model) {
  const build = (raw, parent) => {
    const depth = parent ? parent.depth + 1 : -1;
    if (typeof raw === "number") return { id: model.nodes[raw], name: nameOf(model.nodes[raw]), files: [raw], depth };
    let [name, children] = raw;
    // A folder that holds only another folder is not worth a click.
    while (children.length === 1 && typeof children[0] !== "number") {
      name += (name && "/") + children[0][0];
      children = children[0][1];
    }
    if (name && name !== OWN_FILES) name += "/";
    const node = { id: (parent?.id ?? "") + name, name, depth };
    node.children = children.map((child) => build(child, node));
    node.files = node.children.flatMap((child) => child.files);
    return node;
  };
  return (model.folderTree ??= build(model.tree, null));
}

// The visible lines of the tree: each open folder, followed by its contents.
function visibleLines(root, open) {
  const lines = (node) => (node.children && open.has(node.id) ? [node, ...node.children.flatMap(lines)] : [node]);
  return root.children.flatMap(lines);
}

const rowsOf = (root, open) => visibleLines(root, open).filter((node) => !(node.children && open.has(node.id)));

// The folders that are open at first: the largest ones, as long as the rows stay within DEFAULT_ROWS.
function defaultOpen(root) {
  const open = new Set();
  for (;;) {
    const rows = rowsOf(root, open);
    const fits = (node) =>
      node.children?.[0].children &&
      node.files.length * 10 >= root.files.length &&
      rows.length + node.children.length - 1 <= DEFAULT_ROWS;
    const [largest] = rows.filter(fits).sort((a, b) => b.files.length - a.files.length);
    if (!largest) return open;
    open.add(largest.id);
  }
}

const lastFolderIfLong = (name) => (name.length > LONGEST_WHOLE_NAME ? name.replace(/^.*\/(?=.)/, "…/") : name);

// The column headings: each row's path or, if the path is long, its shortest unique suffix.
function shortNames(rows) {
  const suffix = (id, count) => id.split(/(?<=\/)(?!\*$)/).slice(-count).join("");
  const names = new Map();
  for (let count = 1; names.size < rows.length; count++) {
    for (const [name, sameSuffix] of groupBy(rows, (row) => suffix(row.id, count))) {
      for (const row of sameSuffix) {
        if (!names.has(row) && (sameSuffix.length === 1 || name === row.id)) names.set(row, name);
      }
    }
  }
  return rows.map((row) => (row.id.length <= LONGEST_WHOLE_NAME ? row.id : names.get(row)));
}
