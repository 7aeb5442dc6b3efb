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

const pairPosition = (from, to) => CONTENTS.pairs.findIndex((pair) => pair[0] === from && pair[1] === to);
const hasChanges = (from, to) => pairPosition(from, to) >= 0;
const loadChanges = (from, to) => loadPart(`changes-${pairPosition(from, to)}`);
