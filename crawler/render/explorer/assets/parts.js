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
const releasePage = (from, to) => CONTENTS.pairs[pairPosition(from, to)][2];
const loadOutlines = (from, to) => (hasChanges(from, to) ? loadPart(`changes-${pairPosition(from, to)}`, (data) => new Outlines(data)) : null);

// The outline of each folder, as data.py stores them.
class Outlines {
  #values;
  #positions;

  constructor({ folders, values }) {
    this.folders = Object.keys(folders);
    this.#positions = new Map(Object.entries(folders).map(([folder, position]) => [folderKey(folder), position]));
    // A value refers only to those before it.
    this.#values = values;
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
