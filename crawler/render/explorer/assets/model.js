// The report's data, and the few walks that depend on what the reader asks.

class Model {
  constructor(version) {
    Object.assign(this, version);
    this.label = this.name === "." ? (this.project_number ?? "") : this.name;
    this.fileAt = new Map(this.paths.map((path, file) => [path, file]));
    this.folded = this.paths.map((path) => path.toLowerCase());
    this.includers = this.#reversed(this.includes);
    this.possibleIncluders = this.#reversed(this.possible);
    this.unbounded = new Set(this.unbounded);
  }

  #reversed(edges) {
    const reversed = this.paths.map(() => []);
    for (const [source, targets] of Object.entries(edges)) {
      for (const target of targets) reversed[target].push(Number(source));
    }
    return reversed;
  }

  docsUrl(file) {
    const url = this.urlPrefix + this.urls[file];
    return /^(https?|file):\/\//i.test(url) ? url : null;
  }

  // Maps each file that `start` reaches to the one before it on a shortest chain.
  walk(start, childrenOf = (file) => this.includes[file]) {
    const before = new Map();
    const frontier = [start];
    for (const file of frontier) {
      for (const child of childrenOf(file)) {
        if (!before.has(child)) {
          before.set(child, file);
          if (child !== start) frontier.push(child);
        }
      }
    }
    return before;
  }

  why(start, end) {
    const before = this.walk(start);
    if (before.has(end)) {
      const chain = [end];
      do chain.push(before.get(chain.at(-1)));
      while (chain.at(-1) !== start);
      return { answer: "found", chain: chain.reverse() };
    }
    const conceivable = this.walk(start, (file) => [
      ...this.includes[file],
      ...(this.possible[file] ?? []),
      ...(this.shownToReach[file] ?? []),
    ]);
    const isOpen = [start, ...conceivable.keys()].some((file) => this.unbounded.has(file));
    return { answer: isOpen || conceivable.has(end) ? "cannot_tell" : "no_path" };
  }

  // Files whose path holds every word. Names that start with the last word come first.
  search(query) {
    const words = query.toLowerCase().replaceAll("\\", "/").split(/\s+/).filter(Boolean);
    const last = nameOf(words.at(-1) ?? "");
    const hits = [];
    this.folded.forEach((path, file) => {
      if (!words.every((word) => path.includes(word))) return;
      const name = nameOf(path);
      const matches = [name === last, name.startsWith(`${last}.`), name.startsWith(last), name.includes(last), true];
      hits.push([last ? matches.indexOf(true) : 0, file]);
    });
    hits.sort((a, b) => a[0] - b[0] || this.reachedBy[b[1]] - this.reachedBy[a[1]]);
    return hits.map((hit) => hit[1]);
  }
}
