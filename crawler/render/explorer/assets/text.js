// Formats numbers, paths and shell commands, and holds the definitions of terms that several views show.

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

// Joins pieces with <wbr>. Any other element between them would hide the name from the browser's own search.
const breakable = (pieces) => joined(pieces, () => h("wbr"));

// Lets an identifier break between its words, but only if it may be wider than a line on a phone.
const word = (text, room = 31) => breakable(text.length > room ? text.split(/(?<=[a-z\d])(?=[A-Z])|(?<=[_/-])/) : [text]);
// Lets a path or a qualified name break after each / or ::.
const words = (name) => breakable(name.split(/(?<=\/|::)/).filter(Boolean).map((part) => word(part)));
const code = (text) => h("code", null, prose(text));

// A sentence whose paths and identifiers break only as `words` allows.
const prose = (text) => text.split(/(\S*(?:[/_-]|::|\.\w)\S*)/).map((part, n) => (n % 2 ? words(part) : part));

function pathText(path) {
  if (isBracketed(path)) return h("span.name.external", null, words(QUOTED.has(path) ? `"${path.slice(1, -1)}"` : path));
  return [h("span.folder", null, words(folderOf(path))), h("wbr"), h("span.name", null, word(nameOf(path)))];
}

// The file name of `path`, with as many of its folders as are needed to tell it from `other`.
function nameBeside(path, other) {
  const [own, theirs] = [path, other].map((text) => text.split("/").reverse());
  return own.slice(0, own.findIndex((part, n) => part !== theirs[n]) + 1 || own.length).reverse().join("/");
}

// Any word from a site is quoted, so that a pasted command runs nothing else.
const shellLine = (...parts) => parts.flat().map((part) => (/^[\w@%+=:,./-]+$/.test(part) ? part : `'${part.replaceAll("'", "'\\''")}'`)).join(" ");
// A `crawl` command to copy. It first crawls the `versions` that it needs, since the reader's cache may lack them.
function command(site, versions, ...parts) {
  const crawl = versions.length > 0 && shellLine("crawl", site, versions.flatMap((version) => ["--version", version]));
  return h("code.paste", null, prose([crawl, shellLine("crawl", ...parts, "--base-url", site)].filter(Boolean).join(" && ")));
}
const isOnTheWeb = (site) => /^https?:\/\//i.test(site);
// A block of code that one click selects whole.
const pasteable = (lines) => h("div.paste", null, lines.map((line) => h("div", null, code(line))));
