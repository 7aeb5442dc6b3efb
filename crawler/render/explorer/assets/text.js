// Numbers, names and the terms that need explaining.

const REACHES = "A file reaches all that it includes, directly or through other files.";
const PROVEN = "An include is proven when the documentation leaves no doubt of it.";
const POSSIBLE = "The documentation allows this include, but does not prove it.";

const QUOTED = new Set(); // The unlisted headers that the library includes in quotes.

const number = (count) => count.toLocaleString("en");
const plural = (count, noun) => (count === 1 ? noun : `${noun}s`);
const counted = (count, noun) => `${number(count)} ${plural(count, noun)}`;
const capitalised = (text) => text.slice(0, 1).toUpperCase() + text.slice(1);
const folderOf = (path) => path.slice(0, path.lastIndexOf("/") + 1);
const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);
const isBracketed = (name) => name.startsWith("<") && name.endsWith(">");
const arrow = (label = "includes") => h("span.arrow", { role: "img", "aria-label": label }, " → ");

// Names are plain inline text with <wbr>, as the browser's own search stops at any other box.
const breakable = (pieces) => joined(pieces, () => h("wbr"));

// Only a word that may be wider than a phone's line can break, between its own words.
const word = (text, room = 31) => breakable(text.length > room ? text.split(/(?<=[a-z\d])(?=[A-Z])|(?<=[_/-])/) : [text]);
const words = (name) => breakable(name.split(/(?<=\/|::)/).filter(Boolean).map((part) => word(part)));
const code = (text) => h("code", null, prose(text));

// A sentence in which the names break only where a path may.
const prose = (text) => text.split(/(\S*(?:[/_-]|::|\.\w)\S*)/).map((part, n) => (n % 2 ? words(part) : part));

function pathText(path) {
  if (isBracketed(path)) return h("span.name.external", null, words(QUOTED.has(path) ? `"${path.slice(1, -1)}"` : path));
  return [h("span.folder", null, words(folderOf(path))), h("wbr"), h("span.name", null, word(nameOf(path)))];
}

// A file's name, with as many folders as tell it from `other`.
function nameBeside(path, other) {
  const [own, theirs] = [path, other].map((each) => each.split("/").reverse());
  return own.slice(0, own.findIndex((part, n) => part !== theirs[n]) + 1 || own.length).reverse().join("/");
}

// Any word from a site is quoted, so that a pasted command runs nothing else.
const shellLine = (...parts) => parts.flat().map((part) => (/^[\w@%+=:,./-]+$/.test(part) ? part : `'${part.replaceAll("'", "'\\''")}'`)).join(" ");
// A command for a site. It first crawls the `versions` that it needs, since the reader's cache may lack them.
function command(site, versions, ...parts) {
  const crawl = versions.length > 0 && shellLine("crawl", site, versions.flatMap((version) => ["--version", version]));
  return h("code.paste", null, prose([crawl, shellLine("crawl", ...parts, "--base-url", site)].filter(Boolean).join(" && ")));
}
const isOnTheWeb = (site) => /^https?:\/\//i.test(site);
// One click selects all its lines.
const pasteable = (lines) => h("div.paste", null, lines.map((line) => h("div", null, code(line))));
