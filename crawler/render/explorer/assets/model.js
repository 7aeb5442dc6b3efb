// The page's data, from explorer/data.py. Each version and each comparison is a part, decoded on first use.

const decodedParts = new Map();

async function decodePart(element) {
  if (element.type === "application/json") return JSON.parse(element.textContent);
  const bytes = Uint8Array.from(atob(element.textContent), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function loadPart(name, build = (data) => data) {
  if (!decodedParts.has(name)) decodedParts.set(name, decodePart(document.getElementById(`part-${name}`)).then(build));
  return decodedParts.get(name);
}

const CONTENTS = await loadPart("contents");
const VERSIONS = CONTENTS.versions;

const knownVersion = (name) => (VERSIONS.includes(name) ? name : VERSIONS.at(-1));
const loadModel = (name) => loadPart(`version-${VERSIONS.indexOf(name)}`, (data) => new Model(data));

const pairPosition = (from, to) => CONTENTS.pairs.findIndex((pair) => pair[0] === from && pair[1] === to);
const hasChanges = (from, to) => pairPosition(from, to) >= 0;
const releasePage = (from, to) => CONTENTS.pairs[pairPosition(from, to)][2];
const loadOutlines = (from, to) => (hasChanges(from, to) ? loadPart(`changes-${pairPosition(from, to)}`, (data) => new Outlines(data)) : null);

// The outline of each folder, decoded from the table of shared values that `changes_part` writes.
class Outlines {
  #values;
  #positions;

  constructor({ folders, values }) {
    this.folders = Object.keys(folders);
    this.#positions = new Map(Object.entries(folders).map(([folder, position]) => [folderKey(folder), position]));
    this.#values = values;
    // A value refers only to earlier values, so one pass resolves them all.
    const at = (position) => values[position];
    values.forEach((value, position) => {
      if (Array.isArray(value)) values[position] = value.map(at);
      else if (value instanceof Object) for (const field in value) value[field] = at(value[field]);
    });
  }

  under(typed) {
    return this.#values[this.#positions.get(folderKey(typed))];
  }
}

// As with `--under`, case and the form of the slashes do not matter.
const folderKey = (typed) => typed.toLowerCase().split(/[\\/]/).filter((part) => !["", ".", ".."].includes(part)).join("/");

// One version's graph. A node is a number, as in Python's `Index`: first the files, then the external headers.
class Model {
  constructor(part) {
    Object.assign(this, part);
    this.label = this.name === "." ? (this.project_number ?? "this build") : this.name;
    this.title = this.project_name ?? CONTENTS.title ?? this.siteName ?? "Include graph";
    this.files = [...this.nodes.keys()].slice(0, this.fileCount);
    this.nodeAt = new Map(this.nodes.map((name, node) => [name, node]));
    this.spellings = this.nodes.map((name, node) => (this.isExternal(node) ? name.slice(1, -1) : name).toLowerCase());
    for (const name of this.quoted) QUOTED.add(name);
    this.namesakes = new Set(this.namesakes);
    this.sources = new Set(this.sources);
    this.gaps = [...this.gaps, ...this.unread.map((source) => ({ kind: "unread", source, targets: [], isOpen: false }))];
    this.gapsOf = groupBy(this.gaps, (gap) => gap.source);
    this.openEnded = this.gaps.filter((gap) => gap.isOpen).map((gap) => gap.source);
    this.reverseEdges = reversed(this.edges);
    // The proven includes, and those that a doubt points to.
    this.hintedEdges = this.edges.map((targets, node) => [...targets, ...(this.shownToReach[node] ?? [])]);
    for (const gap of this.gaps) this.hintedEdges[gap.source].push(...gap.targets);
    this.reverseHintedEdges = reversed(this.hintedEdges);
  }

  isExternal(node) {
    return node >= this.fileCount;
  }

  gapsAt(positions) {
    return positions.map((position) => this.gaps[position]);
  }

  // The line of a proven include, if its file's listing was read.
  lineOf(source, target) {
    return this.includeLines[source]?.[this.edges[source].indexOf(target)];
  }

  docsUrl(file) {
    const url = this.urls[file] ? this.urlPrefix + this.urls[file] : "";
    return /^(https?|file):\/\//i.test(url) ? url : null;
  }
}

function reversed(edges) {
  const result = edges.map(() => []);
  edges.forEach((targets, source) => targets.forEach((target) => result[target].push(source)));
  return result;
}

// The set of the nodes in `starts` and all that they reach.
function reachable(starts, edges) {
  const found = new Set(starts);
  for (const node of found) for (const child of edges[node]) found.add(child);
  return found;
}

// A shortest path with at least one edge, or null. If `start` is `end`, the path is a cycle.
function shortestChain(start, end, edges) {
  const parents = new Map();
  const frontier = [start];
  for (const node of frontier) {
    for (const child of edges[node]) {
      if (parents.has(child)) continue;
      parents.set(child, node);
      frontier.push(child);
    }
    if (parents.has(end)) {
      const chain = [end];
      do chain.push(parents.get(chain.at(-1)));
      while (chain.at(-1) !== start);
      return chain.reverse();
    }
  }
  return null;
}
