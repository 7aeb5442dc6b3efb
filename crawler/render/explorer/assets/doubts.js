// Shows doubts, the reasons why an answer may be incomplete, in the same words as the commands.

const DOUBT_KINDS = new Map([
  ["unsettled", (count) => `The includes of ${counted(count, "file")} are unsettled`],
  ["unlisted", (count) => `${number(count)} includes name a header that the site does not list`],
  ["ambiguous", (count) => `${number(count)} includes each fit several files`],
  ["conditional", (count) => `${number(count)} includes depend on an #if`],
  ["unread", (count) => `The external includes of ${counted(count, "file")} were not read`],
]);
const EXTERNAL_KINDS = {
  standard: "A header of the standard library.",
  foreign: "A header from outside this library.",
  unlisted: "By all signs the library's own header, but the site does not list it.",
  ambiguous: "A spelling that fits several of the library's files.",
};
const readExternals = () => ["Crawl with ", code("--pages all"), " to read them."];

function describeDoubt(model, { kind, source, name, line, condition, targets }) {
  const place = [plainLink(model, source), line ? `:${line}` : ""];
  if (kind === "unsettled") return ["the includes of ", place, " are unsettled"];
  if (kind === "unread") return ["the external includes of ", place, " were not read"];
  const include = [place, " includes ", plainLink(model, name)];
  if (kind === "unlisted") return [include, ", which is not listed"];
  if (kind === "conditional") return [include, " only if ", code(condition)];
  return [include, ", which may be ", joined(targets.map((target) => plainLink(model, target)), () => " or ")];
}

// A line for each kind of doubt. If there are several doubts of a kind, the line unfolds into a list.
function doubtLines(model, gaps) {
  const sentence = (gap) => {
    const reason = gap.kind === "unsettled" && model.reasons[gap.source];
    return [h("span.doubt", null, describeDoubt(model, gap)), reason && [" (", prose(reason), ")"]];
  };
  const byKind = groupBy(gaps, (gap) => gap.kind);
  return [...DOUBT_KINDS].filter(([kind]) => byKind.has(kind)).map(([kind, summary]) => {
    const ofKind = byKind.get(kind);
    const advice = kind === "unread" && [". ", readExternals()];
    if (ofKind.length === 1) return h("div", null, sentence(ofKind[0]), advice);
    return fold("details", [summary(ofKind.length), advice], () => pagedList("ul.rows", ofKind, (gap) => h("li", null, sentence(gap)), 10));
  });
}

function doubtsBox(model, gaps, consequence = "There may be more:") {
  return gaps.length > 0 && h("div.doubts", null, h("b", null, consequence), doubtLines(model, gaps));
}

function unreadNotice(model) {
  return model.unread.length > 0 && notice(`${DOUBT_KINDS.get("unread")(model.unread.length)}. `, readExternals());
}

function kindBadge(model, node) {
  const kind = model.kinds[node];
  const isDoubtful = kind === "unlisted" || kind === "ambiguous";
  return kind && h(`span.badge${isDoubtful ? "" : ".plain"}`, { title: EXTERNAL_KINDS[kind] }, kind === "foreign" ? "external" : kind);
}
