// Answers `deps`, `rdeps` and `why` with their doubts, as analysis/structure/ does. A test keeps the two equal.

// Whether there is a sign of more files. Unread external includes are none: most are standard headers.
const hintsAtMore = (gaps) => gaps.some((gap) => gap.kind !== "unread");
const mayHideExternals = (gap) => gap.kind === "unread" || (gap.kind === "unsettled" && gap.isOpen);

function deps(model, start, transitive) {
  const found = transitive ? reachable([start], model.edges) : new Set([start, ...model.edges[start]]);
  const couldAdd = (gap) => {
    // Doxygen may leave the include of a header unlinked if another has its name.
    if (gap.kind === "unread") return transitive || ![...model.namesakes].every((node) => found.has(node));
    if (gap.kind === "unsettled") return transitive || gap.source in model.reasons;
    return gap.targets.some((target) => !found.has(target)) || (gap.isOpen && transitive);
  };
  const gaps = [...(transitive ? found : [start])].flatMap((node) => model.gapsOf.get(node) ?? []);
  return related(model, start, found, gaps.filter((gap) => gap.kind === "unread" || couldAdd(gap)), !gaps.some(couldAdd));
}

function rdeps(model, start, transitive) {
  const found = transitive ? reachable([start], model.reverseEdges) : new Set([start, ...model.reverseEdges[start]]);
  const gaps = transitive ? gapsOnChainsTo(model, found) : gapsHidingIncludesOf(model, start);
  const outside = gaps.filter((gap) => !found.has(gap.source));
  return related(model, start, found, outside, outside.length === 0);
}

function related(model, start, found, gaps, isExact) {
  const nodes = [...Int32Array.from(found).sort()].filter((node) => node !== start);
  return {
    files: nodes.filter((node) => !model.isExternal(node)),
    externals: nodes.filter((node) => model.isExternal(node)),
    gaps,
    isExact,
  };
}

// If no chain is proven, the answer's `chain` is one through conditional includes, or null.
function why(model, start, end) {
  const chain = shortestChain(start, end, model.edges);
  if (chain) return { answer: "found", chain, gaps: [] };
  const withConditional = model.edges.map((targets) => [...targets]);
  for (const gap of model.gaps) if (gap.kind === "conditional") withConditional[gap.source].push(gap.name);
  const towards = new Set(gapsOnChainsTo(model, [end]));
  const nearestFirst = [...reachable([start], model.hintedEdges)].flatMap((node) => model.gapsOf.get(node) ?? []);
  const gaps = nearestFirst.filter((gap) => towards.has(gap));
  return { answer: hintsAtMore(gaps) ? "cannot_tell" : "no_path", chain: shortestChain(start, end, withConditional), gaps };
}

function gapsHidingIncludesOf(model, end) {
  const mayBeUnlinked = model.isExternal(end) || model.namesakes.has(end);
  return gapsInLanguageOf(model, [end]).filter(
    (gap) => gap.targets.includes(end) || (gap.kind === "unsettled" && gap.isOpen) || (gap.kind === "unread" && mayBeUnlinked),
  );
}

function gapsOnChainsTo(model, ends) {
  if (model.gaps.length === 0) return [];
  const leads = reachable([...ends, ...model.openEnded], model.reverseHintedEdges);
  const leadsOn = (targets) => targets?.some((target) => leads.has(target));
  return gapsInLanguageOf(model, ends).filter(
    (gap) => gap.isOpen || gap.kind === "unread" || leadsOn(gap.targets) || (gap.kind === "unsettled" && leadsOn(model.shownToReach[gap.source])),
  );
}

// The gaps that can concern `nodes`. A Python script's gaps, for example, cannot hide a C header.
function gapsInLanguageOf(model, nodes) {
  const languages = new Set([...nodes].map((node) => model.languages[node]));
  return model.gaps.filter((gap) => !gap.staysInLanguage || languages.has(model.languages[gap.source]));
}
