// The changes between any two versions, as sections of entries, and the part of them in one folder.

const OPPOSITES = [
  ["files_added", "files_removed"],
  ["files_added", "headers_gone"],
  ["includes_added", "includes_removed"],
  ["conditional_added", "conditional_removed"],
  ["externals_added", "externals_removed"],
];

// The fewest comparisons in this report that lead from one version up to a later one.
function stepsBetween(from, to) {
  if (hasChanges(from, to)) return [loadChanges(from, to)];
  const upgrades = VERSIONS.map((old, n) => [...VERSIONS.keys()].filter((later) => later > n && hasChanges(old, VERSIONS[later])));
  const chain = shortestChain(VERSIONS.indexOf(from), VERSIONS.indexOf(to), upgrades).map((n) => VERSIONS[n]);
  return chain.slice(1).map((version, n) => loadChanges(chain[n], version));
}

// An entry is a line with its details, and the step that brought it.
function sectionsOf(step) {
  return step.sections.map(({ lines, ...section }) => {
    const entries = [];
    for (const [level, ...numbers] of lines) {
      const [template, ...names] = numbers.map((n) => step.texts[n]);
      if (level === 0) entries.push({ template, names, details: [], step });
      else entries.at(-1).details.push({ level, template, names });
    }
    return { ...section, entries };
  });
}

// Adds up the steps. What one step did and another undid is left out.
function combinedSections(steps) {
  if (steps.length === 1) return sectionsOf(steps[0]);
  const byCode = groupBy(steps.flatMap(sectionsOf), (section) => section.code);
  const entriesOf = (code) => (byCode.get(code) ?? []).flatMap((section) => section.entries);
  const undone = new Set();
  for (const [one, other] of OPPOSITES) {
    const waiting = groupBy(entriesOf(one).filter((entry) => !undone.has(entry)), (entry) => entry.names.join("\n"));
    for (const entry of entriesOf(other)) {
      const twin = waiting.get(entry.names.join("\n"))?.shift();
      if (twin) undone.add(twin).add(entry);
    }
  }
  // After a semicolon, a title counts something of its own step.
  return [...byCode].map(([code, [first]]) => ({
    ...first,
    title: first.title.split(";")[0],
    entries: entriesOf(code).filter((entry) => !undone.has(entry)),
  }));
}

// As `crawl diff --under` has it.
function folderTest(typed) {
  const parts = typed.trim().replaceAll("\\", "/").toLowerCase().split("/").filter((part) => !["", ".", ".."].includes(part));
  const prefix = parts.map((part) => `${part}/`).join("");
  return (path) => `${path}/`.replace(/^\/+/, "").toLowerCase().startsWith(prefix);
}

const isAboutExternals = (section) => section.code.includes("externals");

function narrowed(section, isUnder, models) {
  const isUsedThere = (name) =>
    models.some((model) => model.reverseHintedEdges[model.nodeAt.get(`<${name}>`)]?.some((file) => isUnder(model.nodes[file])));
  const kept = (entry) => {
    if (entry.details.length) return narrowedDetails(entry, isUnder);
    if (isAboutExternals(section)) return isUsedThere(entry.names[0]) ? [entry] : [];
    return entry.names.slice(0, section.code === "files_moved" ? 2 : 1).some(isUnder) ? [entry] : [];
  };
  return { ...section, entries: section.entries.flatMap(kept) };
}

// Level 1 lists the headers that an entry affects, and level 2 says how.
function narrowedDetails(entry, isUnder) {
  const details = [];
  let headers = [];
  for (const line of entry.details) {
    if (line.level === 1) headers = line.names.filter(isUnder);
    if (headers.length) details.push(line.level === 1 ? { ...line, names: headers, isNarrowed: true } : line);
  }
  const affected = details.reduce((sum, line) => sum + (line.isNarrowed ? line.names.length : 0), 0);
  return details.length ? [{ ...entry, details, affected }] : [];
}
