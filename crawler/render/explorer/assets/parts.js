// The page's data. Each version and each comparison is a part, decoded when it is first needed.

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

// Null for a pair that was not compared in advance.
function loadChanges(from, to) {
  const position = CONTENTS.pairs.findIndex((pair) => pair[0] === from && pair[1] === to);
  return position < 0 ? null : loadPart(`changes-${position}`);
}
