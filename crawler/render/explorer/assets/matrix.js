// Rows include columns. Includers come first, so a cell below the diagonal points backwards.

const MATRIX_CELL = 34;
const MATRIX_DEFAULT_ROWS = 24;

function folderTree(model) {
  const build = (raw, parent) => {
    if (typeof raw === "number") {
      return { id: model.paths[raw], name: nameOf(model.paths[raw]), files: [raw], parent };
    }
    let [name, children] = raw;
    // A folder that holds only another folder is not worth a click.
    while (children.length === 1 && typeof children[0] !== "number") {
      name += (name && "/") + children[0][0];
      children = children[0][1];
    }
    if (name && name !== "*") name += "/";
    const node = { id: (parent?.id ?? "") + name, name, parent };
    node.children = children.map((child) => build(child, node));
    node.files = node.children.flatMap((child) => child.files);
    return node;
  };
  return (model.folderTree ??= build(model.tree, null));
}

function visibleRows(root, open) {
  const rows = (node) => (node.children && open.has(node.id) ? node.children.flatMap(rows) : [node]);
  return root.children.flatMap(rows);
}

// Opens the largest folders for as long as the matrix stays easy to take in.
function defaultOpen(root) {
  const open = new Set();
  for (;;) {
    const rows = visibleRows(root, open);
    const fits = (node) =>
      node.children?.[0].children &&
      node.files.length * 10 >= root.files.length &&
      rows.length + node.children.length - 1 <= MATRIX_DEFAULT_ROWS;
    const [largest] = rows.filter(fits).sort((a, b) => b.files.length - a.files.length);
    if (!largest) return open;
    open.add(largest.id);
  }
}

function matrixCells(model, rows) {
  const rowOf = [];
  rows.forEach((row, position) => row.files.forEach((file) => (rowOf[file] = position)));
  const cells = rows.map(() => new Map());
  for (const [kind, edges] of [["proven", model.includes], ["possible", model.possible]]) {
    for (const [source, targets] of Object.entries(edges)) {
      const row = cells[rowOf[source]];
      for (const target of targets) {
        if (!row.has(rowOf[target])) row.set(rowOf[target], { proven: [], possible: [] });
        row.get(rowOf[target])[kind].push([Number(source), target]);
      }
    }
  }
  return cells;
}

function matrixView(model, route) {
  const root = folderTree(model);
  const open = route.open == null ? defaultOpen(root) : new Set(route.open.split("\t"));
  const rows = visibleRows(root, open);
  const cells = matrixCells(model, rows);
  const base = { view: "matrix", v: model.name, open: route.open };
  const toggled = (node) => {
    const ids = open.has(node.id) ? [...open].filter((id) => id !== node.id) : [...open, node.id];
    return href({ ...base, open: ids.join("\t") });
  };
  const [from, to] = [route.from, route.to].map((id) => rows.findIndex((row) => row.id === id));

  const cellLink = (row, column, { proven, possible }) => {
    const kind = proven.length === 0 ? "possible" : column === row ? "inner" : column < row ? "backward" : "forward";
    const count = proven.length || possible.length;
    const label = `${rows[row].id} includes ${rows[column].id}: ${count} ${kind}`;
    const cell = h(
      `a.cell.${kind}`,
      {
        href: href({ ...base, from: rows[row].id, to: rows[column].id }),
        title: label,
        "aria-label": label,
        "aria-current": row === from && column === to && "true",
        "data-key": `${rows[row].id}\t${rows[column].id}`,
        style: { left: `${column * MATRIX_CELL}px` },
      },
      count < 10000 ? String(count) : `${Math.round(count / 1000)}k`,
    );
    cell.style.setProperty("--weight", `${Math.min(55, 12 + 16 * Math.log10(count))}%`);
    return cell;
  };
  const line = (node, row) =>
    h(
      "div.line",
      null,
      rowLabel(model, node, row, rows[row - 1], toggled),
      h(
        "div.cells",
        { style: { width: `${rows.length * MATRIX_CELL}px` } },
        h("span.cell.diagonal", { style: { left: `${row * MATRIX_CELL}px` } }),
        [...cells[row]].sort((a, b) => a[0] - b[0]).map(([column, cell]) => cellLink(row, column, cell)),
      ),
    );
  const heading = (node, column) =>
    h("span", { title: node.id }, h("i", null, h("bdi", null, node.id)), h("b", null, String(column + 1)));

  const backward = cells.reduce(
    (sum, row, n) => sum + [...row].reduce((part, [column, cell]) => part + (column < n ? cell.proven.length : 0), 0),
    0,
  );
  const key = (kind, text) => h("span", null, h(`i.swatch.${kind}`), text);
  return [
    h("h1", null, "Dependencies between folders"),
    h("p.hint", null, "Each row includes the columns marked. Higher layers come first. Pick a folder to expand it, or a cell to list its includes."),
    h(
      "p.legend",
      null,
      key("forward", "down the layers"),
      key("backward", `backward (${number(backward)})`),
      key("inner", "within a folder"),
      Object.keys(model.possible).length > 0 && key("possible", "only possible"),
    ),
    h(
      "div.matrix",
      { "data-keep-scroll": "" },
      h("div.line.head", { "aria-hidden": "true" }, h("div.label"), h("div.headings", null, rows.map(heading))),
      rows.map(line),
    ),
    cells[from]?.has(to) && cellDetails(model, rows[from], rows[to], cells[from].get(to)),
  ];
}

// The open folders above a row lead its label; the first row below each can close it again.
function rowLabel(model, node, row, previous, toggled) {
  const trail = [];
  for (let up = node.parent; up.parent; up = up.parent) {
    const isFirst = !previous || up.files[0] === node.files[0];
    const attributes = { href: toggled(up), title: `Collapse ${up.id}`, "data-key": isFirst && up.id, tabindex: isFirst ? null : "-1" };
    trail.unshift(h("a.folder", attributes, up.name));
  }
  const own = node.children
    ? h("a.name", { href: toggled(node), title: `Expand ${node.id}`, "data-key": node.id }, node.name, h("span.plus", null, "+"))
    : h("a.name", { href: fileHref(model, node.files[0]) }, node.name);
  return h("div.label", null, h("span.trail", null, h("bdi", null, trail)), own, h("b", null, String(row + 1)));
}

function cellDetails(model, from, to, { proven, possible }) {
  const item = ([source, target], n) =>
    h("li", null, fileLink(model, source), arrow(), fileLink(model, target), n >= proven.length && h("span.badge", null, "possible"));
  const details = card([from.id, arrow(), to.id], counted(proven.length, "proven include"), pagedList("ul.rows", [...proven, ...possible], item));
  details.id = "behind";
  details.tabIndex = -1;
  return details;
}
