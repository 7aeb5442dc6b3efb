// The folder tree behind the matrix. Siblings come in layers: includers first.

const OWN_FILES = "*";
const DEFAULT_ROWS = 20;
const LONGEST_WHOLE_NAME = 24;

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

// Every line of the tree: an open folder, then what it holds.
function outlineOf(root, open) {
  const lines = (node) => (node.children && open.has(node.id) ? [node, ...node.children.flatMap(lines)] : [node]);
  return root.children.flatMap(lines);
}

const rowsOf = (root, open) => outlineOf(root, open).filter((node) => !(node.children && open.has(node.id)));

// Opens the largest folders for as long as the matrix stays easy to take in.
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

// For each row, its path; if that is long, the shortest end of it that no other row's path has.
function shortNames(rows) {
  const ending = (id, count) => id.split(/(?<=\/)(?!\*$)/).slice(-count).join("");
  const names = new Map();
  for (let count = 1; names.size < rows.length; count++) {
    for (const [name, alike] of groupBy(rows, (row) => ending(row.id, count))) {
      for (const row of alike) {
        if (!names.has(row) && (alike.length === 1 || name === row.id)) names.set(row, name);
      }
    }
  }
  return rows.map((row) => (row.id.length <= LONGEST_WHOLE_NAME ? row.id : names.get(row)));
}
