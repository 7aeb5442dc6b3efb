// One version's graph. As in analysis/graph/index.py, a node is a number: the files, then the external headers.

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

// `starts` and all that they reach.
function reachable(starts, edges) {
  const found = new Set(starts);
  for (const node of found) for (const child of edges[node]) found.add(child);
  return found;
}

// One of one edge or more, or null. From a node to itself, that is a cycle.
function shortestChain(start, end, edges) {
  const before = new Map();
  const frontier = [start];
  for (const node of frontier) {
    for (const child of edges[node]) {
      if (before.has(child)) continue;
      before.set(child, node);
      frontier.push(child);
    }
    if (before.has(end)) {
      const chain = [end];
      do chain.push(before.get(chain.at(-1)));
      while (chain.at(-1) !== start);
      return chain.reverse();
    }
  }
  return null;
}
